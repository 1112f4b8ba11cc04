# Flows sized for the starter model. Each call has five ordinary turns, and then a handoff.
one_exit:
  agent:
    name: clinic
    instructions: You answer the phone at Maple Street Clinic. Reply in one or two short sentences.
    max_output_tokens: 32
    audio: {input: {rate: 16000}}
    stages:
      reception:
        instructions: >-
          Answer general questions. The clinic is at 12 Maple Street, next to the library. It is
          open Monday to Friday, from 8 am to 6 pm. Parking is free, and there is a lift.
        routes:
          - {to: appointments, when: "The caller wants to book, move or cancel an appointment."}
      appointments:
        instructions: >-
          You take appointment requests. Ask which day suits the caller, and whether they prefer
          the morning or the afternoon. A nurse will call back to confirm.
  lines:
    - Where is the clinic?
    - What time do you close?
    - Is there somewhere to park?
    - Does the building have a lift?
    - Is it near the library?
    - I would like to book an appointment.

branching:
  agent:
    name: hotel
    instructions: You answer the phone at the Harbour Hotel. Reply in one or two short sentences.
    max_output_tokens: 32
    audio: {input: {rate: 16000}}
    stages:
      reception:
        instructions: >-
          Answer general questions. The hotel is at 3 Quay Road, ten minutes from the station. It
          has free wifi, a pool and a garden. Dogs are welcome.
        routes:
          - {to: rooms, when: "The caller wants to book, change or cancel a room."}
          - {to: restaurant, when: The caller wants to reserve a table for dinner.}
          - {to: billing, when: The caller has a question about a bill or a refund.}
      rooms:
        instructions: You take room bookings. Ask for the dates and the number of guests.
      restaurant:
        instructions: >-
          You take table reservations. Ask which evening suits the caller, and how many people are
          coming. Dinner is served from 6 pm to 10 pm.
      billing:
        instructions: You deal with bills. Ask for the invoice number, and promise a call back.
  lines:
    - What is your address?
    - How far away is the station?
    - Is there a swimming pool?
    - Can I bring my dog?
    - Is the garden open all year?
    - I would like to reserve a table for dinner.
