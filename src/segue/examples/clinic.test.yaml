# Run with: segue test clinic.test.yaml
agent: clinic.yaml
scenarios:
  - name: a general question stays at reception
    turns:
      - says: Maple Street Clinic
      - caller: What time do you close?
        handoff: false

  - name: books an appointment, with one correction
    turns:
      - caller: I would like to book an appointment.
        handoff: appointments
      - caller: Friday afternoon would be best.
        says: what time
      - caller: Half past two, please.
        collected: {time: "14:30"}
      - caller: My name is Peter Johnson.
        says: Is that right
      - caller: No, make it three thirty.
        collected: {name: Peter Johnson, time: "15:30"}
      - caller: Yes, that's right, and that's all I need.
        handoff: goodbye
        ended: true

  - name: a caller who is not finished stays with appointments
    stage: appointments
    turns:
      - caller: Wait, I'm not done yet.
        handoff: false
