# Run with: segue test bank.test.yaml
agent: bank.yaml
scenarios:
  - name: a caller changes the subject
    turns:
      - caller: I think I have lost my card.
        handoff: cards
      - caller: It's my debit card.
        handoff: false
      - caller: It ends in four, eight, one, seven.
        collected: {card: debit, last_digits: "4817"}
      - caller: Yes, please.
        says: blocked
      - caller: Also, what time does the branch open?
        handoff: branches
      - caller: Thanks, that's everything. Goodbye.
        handoff: goodbye

  - name: money
    turns:
      - caller: What is the balance of my savings account?
        handoff: accounts
      - caller: I also need to pay my electricity bill.
        handoff: payments

  - name: locked out
    turns:
      - caller: I forgot my password and cannot log in.
        handoff: online_banking
