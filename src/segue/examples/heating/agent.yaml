# A heating firm's line. Fields, guards and hooks do the work, so the starter model can run it.
name: heating
instructions: >-
  You answer the phone at Hearth Heating. Reply in one or two short sentences. The office is open
  on weekdays from 8 am to 5:30 pm. Never give advice on repairs.
language: en-US
timezone: America/Chicago

hours:
  office:
    weekly: {mon-fri: "08:00-17:30"}
    holidays: [01-01, 07-04, 12-25]

# A number can be forged, so what is remembered only words a greeting. It opens no guard.
memory: {userdata: [name], days: 180}

analysis:
  success: Did the caller get a visit booked or cancelled, or reach a person?
  fields:
    reason: {type: choice, options: [booking, cancellation, emergency, other]}
    appliance: {type: text, description: The appliance that the caller named.}
    upset: {type: yes_no, description: Whether the caller complained.}

routes:
  - to: emergency
    when: The caller reports a smell of gas, a leak, a carbon monoxide alarm or another emergency.
    examples: [I smell gas., Water is pouring out of the boiler., This is an emergency.]
  - &person
    to: office
    when: The caller asks to speak to a person.
    examples: [Can I talk to someone?, Put me through to the office.]
    requires: hours.office.open
  - {<<: *person, to: closed, requires: hours.office.closed}

stages:
  welcome:
    hooks:
      on_enter:
        - if: remembered.userdata.name
          then:
            - say: Hearth Heating. Welcome back, {{remembered.userdata.name}}. How can I help?
          else:
            - say: Hearth Heating, how can I help?
    routes:
      - &book
        to: booking
        when: The caller wants to book a repair or a service.
        examples: [My furnace isn't working., I need someone to look at my boiler.]
      - to: find_visit
        when: The caller wants to check or cancel a visit that is already booked.
        examples: [I have to cancel my appointment., When is my visit?]

  booking:
    collect:
      day: {type: date, description: the day of the visit, ask: "Which day suits you?", min: today}
      address: {type: address, ask: "What is the address?"}
      name: {type: name, ask: "And your name?"}
    confirm: "That's {{collected.name}}, at {{collected.address}}, on {{collected.day}}. Is that right?"
    hooks:
      on_collected:
        - http:
            url: http://127.0.0.1:8200/visits
            headers: &key {Authorization: "Bearer {{secrets.HEATING_KEY}}"}
            body:
              day: "{{collected.day}}"
              address: "{{collected.address}}"
              name: "{{collected.name}}"
              phone: "{{system_vars.human_phone_number}}"
            save: {tooldata.visit: .}
        - if: tooldata.visit.reference
          then:
            - set_variable: {userdata.name: "{{collected.name}}"}
            - say: You're booked for {{collected.day}}. Your reference is {{tooldata.visit.spoken}}. Goodbye.
            - end_call
          else:
            - say: That day is full.
            - clear: day
      on_collect_failed: &to_a_person
        - if: hours.office.open
          then: [{handoff: office}]
          else: [{handoff: closed}]

  find_visit:
    collect:
      reference: {type: digits, length: 6, ask: "Please say or key in your six-digit reference."}
    hooks:
      on_collected:
        - http:
            url: http://127.0.0.1:8200/visits/{{collected.reference}}
            headers: *key
            save: {userdata.visit: .}
        - if: userdata.visit.reference
          then: [{handoff: visit}]
          else:
            - say: I can't find that reference.
            - clear: reference
      on_collect_failed: *to_a_person

  visit:
    greeting: Your visit is on {{userdata.visit.spoken_day}}. Would you like to keep it or cancel it?
    routes:
      - to: cancel
        when: The caller wants to cancel the visit.
        examples: [Cancel it please.]
        requires: userdata.visit.reference    # The backend's answer, and not the caller's number.
      - &goodbye
        to: goodbye
        when: The caller needs nothing else and is ready to finish.
        examples: [I'll keep it., "No thanks, goodbye."]

  cancel:
    hooks:
      on_enter:
        - http:
            url: http://127.0.0.1:8200/visits/{{userdata.visit.reference}}
            method: DELETE
            headers: *key
        - say: Your visit is cancelled. Goodbye.
        - end_call

  emergency:
    hooks:
      on_enter:
        - say: If you smell gas, go outside now and call 9 1 1. I'm calling our engineer.
          interruptible: false
        - http: {url: "http://127.0.0.1:8200/on-call", headers: *key, save: {tooldata.engineer: phone}}
          on_error: continue
        - transfer:
            # The engineer whom the backend names, and then the owner.
            to: ['{{tooldata.engineer | default: "+13125550101"}}', "+13125550109"]
            brief: 'An emergency call from {{system_vars.human_phone_number | default: "a withheld number"}}.'
            timeout_s: 20
    instructions: Nobody could be reached. Tell the caller to call 9 1 1 if they are in danger.

  office:
    hooks:
      on_enter:
        - say: I'll put you through to the office.
        - transfer: "+13125550100"
    instructions: Nobody in the office answered. Offer to book a visit.
    routes: [*book, *goodbye]

  closed:
    greeting: The office is closed until {{hours.office.opens_at}}. I can still book a visit. What do you need?
    routes: [*book, *goodbye]

  goodbye:
    hooks:
      on_enter:
        - say: Thank you for calling Hearth Heating. Goodbye.
        - end_call
