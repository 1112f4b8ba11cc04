# Run with: segue test restaurant.test.yaml
agent: restaurant.yaml
now: 2027-03-01 10:00
scenarios:
  - name: a caller opens in Spanish and hears no English
    turns:
      - caller: Hola, buenas tardes, quería reservar una mesa.
        language: es
        handoff: booking
        says: [le paso con reservas, Para qué día]
      - caller: Para el doce de marzo.
        collected: {day: "2027-03-12"}
      - caller: A las once y media de la noche.
        says: lo más tarde posible
      - caller: Pues a las nueve menos cuarto.
        collected: {time: "20:45"}
      - caller: Somos cuatro, no, perdón, cinco.
        collected: {people: 5}
      - caller: Jennifer Smith.
        language: es
        says: viernes 12 de marzo
      - caller: No, mejor el sábado.
        collected: {day: "2027-03-13", people: 5}
      - caller: Sí, perfecto, gracias.
        handoff: goodbye
        says: Su mesa está reservada
        never_says: the|is|your|sorry
        ended: true

  - name: a Spanish name does not change an English call
    turns:
      - caller: Hi, I'd like to book a table.
        language: en
        handoff: booking
      - caller: Tomorrow at seven, for two people.
      - caller: José García de la Fuente.
        language: en
        says: Is that right
      - caller: Yes.
        handoff: goodbye
        ended: true

  - name: a caller changes language part-way
    stage: booking
    turns:
      - caller: I think we would like to come on Friday.
        language: en
      - caller: Perdone, ¿podemos hablar en español?
        language: es
        says: A qué hora
