# What callers say, and what the simulated model does with it: hand off `to` a stage, call a `tool`
# and then `answer`. In a spoken script, each answer's first sentence has 12 tokens.
latency:
  - say: I lost my debit card today.
    to: cards
    answer: I'm sorry to hear that, which card have you lost? Take your time.
  - say: It is the one ending in four two.
    answer: Thank you for that, when did you last use it? A guess will do.
  - say: What is the balance of my account?
    to: accounts
    answer: I can tell you that, which account do you mean? You have two.
  - say: The savings one I suppose.
    answer: That has ninety pounds, and all of it is available. Anything more?
  - say: I have also forgotten my password.
    to: online_banking
    answer: That is easily mended, shall I text you a link? It lasts a while.
  - say: Yes send it to my mobile.
    answer: The link has gone, and it will work only once. What else?
  - say: I also need to pay my gas bill.
    to: payments
    answer: We can do that now, how much is the bill? I'll note it.
  - say: Sixty pounds on Friday please.
    answer: That is all noted, and I'll send it on Friday. Is that right?
  - say: Will I see it when I check my balance?
    answer: Yes you certainly will, as soon as the money leaves. Anything else?
  - say: I can't see my recent transactions.
    to: online_banking
    answer: Let's look at the app, what does the screen say? Read it to me.
  - say: It just says try again later.
    answer: That sounds like a lock, which clears in thirty minutes. Can you wait?
  - say: Someone used my card to pay a bill.
    to: accounts
    answer: Let us check the account, which payment was it exactly? Give me the date.
  - say: I want to reset the number that I type in at the till.
    to: cards
    answer: That is your card's PIN, which card is it for? The last digits will do.
  - say: My landlord says the rent never showed up in his transactions.
    to: payments
    answer: I can send it again, how much is your rent? I will check first.

density:
  - say: Am I speaking to a person?
    answer: I am an assistant, what can I help you with? Take your time.
  - say: How late are you open today?
    answer: We are here until eleven, and open again at seven. Anything else?

# An earlier caller opens with this in place of the first line, so the two share no history.
earlier:
  - say: Good morning, have I reached the bank?
    answer: You have, this is Northside Bank. What can I do for you?

tokens:
  - say: Hello, I have a few things to sort out today.
    answer: Of course, we can take them one at a time. Which is the most urgent?
  - say: First, where is your branch in Leeds?
    tool: [find_branch, {town: Leeds}, {address: 40 North Road, weekdays: 9 to 5, saturday: 9 to 1}]
    answer: It is at forty North Road, and open until five on weekdays. What else do you need?
  - say: I think my debit card was stolen on the train.
    to: cards
    answer: I'm sorry, let's stop it straight away. What are the last digits of the card?
  - say: It ends in four two one seven.
    tool: [block_card, {last_digits: "4217", reason: stolen}, {blocked: true}]
    answer: That card is now blocked for good. Shall I post a replacement to your home?
  - say: Yes, ordinary post is fine.
    tool: [order_card, {last_digits: "4217", delivery: post}, {ordered: true, working_days: 5}]
    answer: It will be with you in five working days, with the same PIN. Is there anything else?
  - say: Can you go through my recent transactions?
    to: accounts
    answer: Certainly. Do you mean your current account or your savings account?
  - say: The current one, please.
    tool:
      - list_transactions
      - {account: current}
      - - {date: "2026-03-09", merchant: Northern Rail, pounds: 18.4, pending: true}
        - {date: "2026-03-08", merchant: Corner Grocer, pounds: 42.15, pending: false}
        - {date: "2026-03-06", merchant: City Cinema, pounds: 21, pending: false}
    answer: >-
      There is eighteen pounds forty to Northern Rail, forty-two fifteen to Corner Grocer, and
      twenty-one pounds to City Cinema. Do you recognise those?
  - say: Those are all mine. How much is left?
    tool: [get_balance, {account: current}, {available: 812.3, cleared: 830.7}]
    answer: You have eight hundred and twelve pounds thirty available. Can I help with more?
  - say: I'd like to pay my electricity bill.
    to: payments
    answer: I can do that. How much is it, and when should it go?
  - say: Ninety pounds to Bright Energy, tomorrow.
    answer: That is ninety pounds to Bright Energy tomorrow, from your current account. Is that right?
  - say: Yes, that's right.
    tool:
      - make_payment
      - {payee: Bright Energy, pounds: 90, date: "2026-03-11", account: current}
      - {scheduled: true, reference: NB4471}
    answer: It is set up, and the reference is N B four four seven one. Anything else?
  - say: One last thing, I can't sign in to the app.
    to: online_banking
    answer: Let's get you back in. What do you see on the screen when you try?
  - say: It says that my password is wrong.
    tool: [send_reset_link, {}, {sent: true, minutes: 15}]
    answer: I have texted you a reset link, which lasts fifteen minutes. Has it arrived?
  - say: It has, thanks very much.
    answer: You're welcome. Thank you for calling Northside Bank, and goodbye.
