# Run in this folder with: segue test
# The backend and the carrier are stubbed, and no turn here needs a language model.
agent: agent.yaml
now: 2027-03-01 10:00    # A Monday
caller_number: "+13125550142"
scenarios:
  - name: a caller books a repair, on the second day that they try
    stubs:
      on_collected:
        - returns: {reference: null}
        - returns: {reference: "481516", spoken: 4 8 1 5 1 6}
    turns:
      - says: how can I help
        never_says: Welcome back
      - caller: My heating has stopped working, can you send somebody?
        handoff: booking
      - Tomorrow.
      - 14 Alder Road
      - caller: Dana Whitfield
        says: Tuesday, March 2
      - caller: "Yes."
        says: That day is full
      - Thursday.
      - caller: Yes, that's right.
        says: [March 4, 4 8 1 5 1 6]
        userdata: {name: Dana Whitfield}
        ended: true

  - name: a returning caller is greeted by name, and still needs the reference to cancel
    remembered: {userdata: {name: Dana}}
    stubs:
      on_collected:
        - returns: {reference: null}
        - returns: {reference: "481516", spoken_day: "Thursday, March 4"}
      on_enter: {returns: {cancelled: true}}
    turns:
      - says: Welcome back, Dana
      - caller: I need to cancel the visit I booked.
        handoff: find_visit
      - caller: "123456"
        says: can't find
      - caller: 4 8 1 5 1 6
        handoff: visit
      - caller: Please cancel it.
        says: is cancelled
        ended: true

  - name: in office hours a caller is put through
    turns:
      - caller: I'd like to speak to a real person.
        transfer: "+13125550100"
        ended: true

  - name: on a holiday the caller hears when the office opens
    now: 2027-01-01 10:00
    turns:
      - caller: I'd like to speak to a real person.
        handoff: closed
        says: Monday, January 4 at 8 AM
        transfer: false

  - name: at night an emergency goes to the engineer on call, and then to the owner
    now: 2027-03-02 02:30
    stubs:
      on_enter: {returns: {phone: "+13125550102"}}
      transfer: [{error: no answer}, {}]
    turns:
      - caller: There's a strong smell of gas in my kitchen.
        says: go outside now
        transfer: ["+13125550102", "+13125550109"]
        brief: "+13125550142"
        ended: true

  - name: an emergency gets through in the middle of a booking, while the backend is down
    stage: booking
    stubs:
      on_enter: {error: The backend is down.}
    turns:
      - Tomorrow.
      - caller: My carbon monoxide alarm is going off.
        transfer: "+13125550101"
