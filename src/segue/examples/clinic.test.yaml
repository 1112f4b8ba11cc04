# Run with: segue test clinic.test.yaml
agent: clinic.yaml
scenarios:
  - name: a general question stays at reception
    turns:
      - says: Maple Street Clinic
      - caller: What time do you close?
        handoff: false

  - name: books an appointment and leaves
    turns:
      - caller: I would like to book an appointment.
        handoff: appointments
      - caller: Friday afternoon would be best.
        stage: appointments
      - caller: Yes, that's right, and that's all I need.
        handoff: goodbye

  - name: a caller who is not finished stays with appointments
    stage: appointments
    turns:
      - caller: Wait, I'm not done yet.
        handoff: false
