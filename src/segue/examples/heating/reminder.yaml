# The call that the firm places on the day before a visit.
name: heating_reminder
instructions: You are calling from Hearth Heating about a visit. Reply in one short sentence.
language: en-US
timezone: America/Chicago

hours:
  daytime:
    weekly: {mon-sat: "09:00-19:00"}
    holidays: [01-01, 07-04, 12-25]
calling_hours: daytime
limits: {max_duration_s: 180}

vars:
  name: {required: true}
  day: {required: true, description: The day of the visit as it is to be said.}
  reference: {required: true}
  extension: {description: The keys that get through a business's switchboard.}

analysis:
  success: Did the customer say whether they will be at home?

hooks:
  on_voicemail:
    say: This is Hearth Heating, with a reminder of your visit on {{vars.day}}. Goodbye.

stages:
  ask:
    collect:
      at_home:
        type: yes_no
        ask: Hello {{vars.name}}, this is Hearth Heating. Will someone be at home for your visit on {{vars.day}}?
    hooks:
      on_enter:
        - if: vars.extension
          then: [{send_dtmf: "{{vars.extension}}"}]    # It waits for the menu to speak.
      on_collected:
        - http:
            url: http://127.0.0.1:8200/visits/{{vars.reference}}/answer
            headers: {Authorization: "Bearer {{secrets.HEATING_KEY}}"}
            body: {at_home: "{{collected.at_home}}"}
        - if: collected.at_home
          then: [{say: Thank you. See you then.}]
          else: [{say: Thank you. The office will call you to find another day.}]
        - end_call
      on_collect_failed:
        - say: Please call us if that day no longer suits you. Goodbye.
        - end_call
