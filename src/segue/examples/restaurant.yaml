# One flow in two languages: welcome -> booking -> goodbye. The caller's words choose the language.
name: restaurant
languages: [en-US, es-ES]
instructions: >-
  You answer the phone at La Terraza, a restaurant at 8 Harbour Road. It opens from 1 pm to 11 pm,
  every day. Reply in one or two short sentences.
greeting: {en: La Terraza., es: La Terraza.}   # Nobody has spoken yet, so it suits every caller.
voice: {en: en_US-ljspeech-medium, es: es_ES-davefx-medium}

stages:
  welcome:
    routes:
      - to: booking
        when: The caller wants to book a table.
        decide: router
        announce:
          en: Of course, I'll put you through to bookings.
          es: Por supuesto, le paso con reservas.

  booking:
    collect:
      day:
        type: date
        min: today
        ask: {en: "Which day is it for?", es: "¿Para qué día sería?"}
      time:
        type: time
        min: "13:00"
        max: "22:30"
        ask: {en: "At what time?", es: "¿A qué hora?"}
      people:
        type: number
        min: 1
        max: 12
        ask: {en: "For how many people?", es: "¿Para cuántas personas?"}
      name:
        type: name
        ask: {en: "What name is it under?", es: "¿A nombre de quién?"}
    confirm:
      en: >-
        A table for {{collected.people}} on {{collected.day}} at {{collected.time}}, under
        {{collected.name}}. Is that right?
      es: >-
        Una mesa para {{collected.people}} el {{collected.day}} a las {{collected.time}}, a nombre
        de {{collected.name}}. ¿Es correcto?
    hooks:
      on_collected:
        - handoff: goodbye

  goodbye:
    hooks:
      on_enter:
        - say:
            en: Your table is booked. See you on {{collected.day}}!
            es: Su mesa está reservada. ¡Hasta el {{collected.day}}!
        - end_call
