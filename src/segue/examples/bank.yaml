# A branching flow. The routes are agent-wide, so the caller can change the subject at any stage.
name: bank
instructions: >-
  You answer the phone at Northside Bank. Reply in one or two short sentences.
  You cannot see any account, and you never invent a figure.
greeting: Northside Bank, how can I help?
voice: en_US-ljspeech-medium

vars:
  backend:
    description: The URL that a block is posted to. Without one, it is only in the call's record.

routes:
  - to: accounts
    when: The caller wants to check a balance or recent transactions.
  - to: payments
    when: The caller wants to transfer money or pay a bill.
  - to: cards
    when: The caller has a lost, stolen or damaged card, or needs a new one.
  - to: online_banking
    when: The caller cannot sign in, or wants to reset a password.
  - to: branches
    when: The caller asks about branch opening hours or addresses, or wants an appointment.
  - to: goodbye
    when: The caller needs nothing else and is ready to finish.

stages:
  front_desk:
    instructions: Ask what the caller needs.
  accounts:
    voice: en_US-john-medium
    instructions: Ask which account the caller means, and say that the details will come by text.
  payments:
    voice: en_US-john-medium
    instructions: Ask for the amount and the accounts, then read the request back.
  cards:
    voice: en_US-john-medium
    instructions: A blocked card cannot be used. A new card takes five working days to arrive.
    collect:
      card: {type: choice, options: [debit, credit], ask: "Is it your debit card or your credit card?"}
      last_digits: {type: digits, length: 4, ask: "What are the last four digits on the card?"}
    confirm: "Shall I block your {{collected.card}} card ending in {{collected.last_digits}}?"
    hooks:
      on_collected:                       # A real line would verify the caller first.
        - if: vars.backend
          then:
            - http:
                url: "{{vars.backend}}/blocks"
                body: {card: "{{collected.card}}", last_digits: "{{collected.last_digits}}"}
        - say: That card is blocked, and a new one will reach you in five working days. Anything else?
  online_banking:
    voice: en_US-john-medium
    instructions: A link to reset the password is sent by text message.
    collect:
      phone: {type: phone, ask: "Which phone number should the reset link go to?"}
    confirm: "That's {{collected.phone}}. Is that right?"
    hooks:
      on_collected:
        - say: I have noted that number for the link. Anything else?
  branches:
    voice: en_US-john-medium
    instructions: >-
      The branch is at 40 North Road, and open on weekdays from 9 am to 5 pm.
      For an appointment, ask for the day and time.
  goodbye:
    instructions: The caller is leaving. Thank them and say goodbye.
