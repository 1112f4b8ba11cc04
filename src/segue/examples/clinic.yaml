# Three stages in a line: reception -> appointments -> goodbye.
name: clinic
instructions: >-
  You answer the phone at Maple Street Clinic. Reply in one or two short sentences.
  Never give medical advice.
greeting: Maple Street Clinic, how can I help?
voice: en_US-ljspeech-medium

vars:
  backend:
    description: The URL that bookings are posted to. Without one, they are only in the call's record.

stages:
  reception:
    instructions: &facts >-
      Answer general questions. The clinic is at 12 Maple Street. It opens at 8 am and closes at
      6 pm, every day. A visit lasts 20 minutes.
    routes:
      - to: appointments
        when: The caller wants to book an appointment.
        examples: [I need to see a doctor.]
        announce: One moment, I'll put you through.
        cancel_on_interruption: true

  appointments:
    voice: en_US-john-medium
    instructions: *facts                  # For questions that come up on the way.
    collect:
      day: {type: date, description: the day of the visit, ask: "Which day would suit you?", min: today}
      time: {type: time, ask: "And what time?", min: "08:00", max: "17:30"}
      name: {type: name, ask: "What name is it under?"}
    confirm: "That's {{collected.name}}, on {{collected.day}} at {{collected.time}}. Is that right?"
    hooks:
      on_collected:
        - if: vars.backend
          then:
            - http:
                url: "{{vars.backend}}/visits"
                body: {name: "{{collected.name}}", day: "{{collected.day}}", time: "{{collected.time}}"}
        - handoff: goodbye
      on_collect_failed:
        - say: I couldn't book your visit. Please call again, or come to our front desk. Goodbye.
        - end_call

  goodbye:
    hooks:
      on_enter:
        - say: You're booked for {{collected.day}} at {{collected.time}}. Thank you, and goodbye.
        - end_call
