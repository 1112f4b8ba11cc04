agent: reminder.yaml
now: 2027-03-03 17:00
direction: outbound
caller_number: "+13125550142"
vars: {name: Dana, day: "Thursday, March 4", reference: "481516"}
stubs:
  on_collected: {returns: {}}
scenarios:
  - name: the customer will be at home
    turns:
      - caller: Hello?
        says: [Hello Dana, "Thursday, March 4"]
      - caller: Yes, I will.
        collected: {at_home: true}
        ended: true

  - name: a machine gets the message
    turns:
      - caller: Hi, you've reached Dana. Please leave a message after the tone.
        says: a reminder of your visit
        never_says: Will someone be at home
        voicemail: true

  - name: a switchboard gets the extension
    vars: {extension: "204"}
    turns:
      - caller: If you know your party's extension, dial it now.
        send_dtmf: "204"
        never_says: Hearth Heating
      - caller: Dana speaking.
        says: Will someone be at home
