# Four calls on the mixed flow, in the form of scripts.yaml. `also` has the earlier callers' words.
booking:
  - say: Is that the garage on Mill Lane?
    also: [Have I got through to the garage?, Is this the right number for the car place?]
    answer: Yes this is the garage, how can I help today? Take your time.
  - say: I need to book my car in for a service.
    also: [Can I get an appointment for an oil change?, My brakes need doing so I'd like a slot.]
    to: vehicle
    answer: I can book that in, what car do you drive? Just the make.
  - say: It is a blue Ford Focus.
    also: [I drive a Nissan., A little red hatchback.]
    answer: That is noted for you, what is its registration number? Say it slowly.
  - say: The registration is K L six two.
    also: [The plate reads AB19 XYZ., It's YD70 PQR.]
    to: slots
    answer: I have the car now, when would you like it? Any day works.
  - say: Could you do Tuesday morning?
    also: [Monday at nine if possible., Have you anything early next week?]
    tool: [check_slot, {slot: Tuesday morning}, {free: true}]
    to: confirm
    answer: That slot is free, shall I book it for you? It is at nine.
  - say: Actually I would rather come on another day.
    also: ["Hang on, I'm working then.", "Sorry, can we make it a different time?"]
    to: slots
    answer: That is no trouble, which day would suit you better? I will check.
  - say: What about Thursday afternoon?
    also: [Try Wednesday after lunch., Is the twelfth any good?]
    tool: [check_slot, {slot: Thursday afternoon}, {free: false, nearest: [Friday at 2, Monday at 9]}]
    to: alternatives
    answer: That one has gone, but Friday and Monday are free. Which is best?
  - say: The Friday one would suit me.
    also: [I'll take the first., Let's go with Monday.]
    to: confirm
    answer: That is Friday at two, shall I book it now? Say yes if so.
  - say: How long will it take?
    also: [Will it be done the same day?, Can I wait there while you do it?]
    answer: It takes three hours, and you can wait with us. Shall I book it?
  - say: Yes please go ahead.
    also: [Yep that's fine., Book it.]
    to: terms
    answer: You are all booked, and can cancel a day before. See you then.

repair:
  - say: Good morning I hope you can help.
    also: [Hi there., "Hello, I've got a quick question."]
    answer: I will do my best, what are you ringing about? Go ahead.
  - say: I am ringing to see if my van is ready.
    also: [Any news on the car I left with you?, How are you getting on with my Fiesta?]
    to: repair_status
    answer: Let me find it, what is the job number please? It is on the receipt.
  - say: I dropped it off on Monday.
    also: [It came in two days ago., My wife brought it in.]
    answer: Thank you for telling me, do you have the number? It has three digits.
  - say: The job number is four one seven.
    also: [It says 862 here., Two five zero.]
    tool: [find_job, {number: "417"}, {state: needs approval, work: brake pads, pounds: 90}]
    to: approval
    answer: It needs new brake pads, shall we fit them today? They are worn.
  - say: What would that cost me?
    also: [How much extra is that?, Is it expensive?]
    answer: It would be ninety pounds, and that includes the fitting. Shall we?
  - say: No I will leave that for now.
    also: [Not this time thanks., I'd rather you didn't.]
    to: collection
    answer: We will leave them, so collect it before six today. Bring the receipt.
  - say: Right I have got that.
    also: [Understood., "Okay, will do."]
    to: wrap_up
    answer: That is settled then, is there anything else you need? I have time.
  - say: Do you sell winter tyres as well?
    also: [I could use some new wiper blades., Have you got a battery in stock?]
    to: parts
    answer: We do sell those, how many would you like today? They come tomorrow.
  - say: I was after a set of four.
    also: [Just the one., Probably a pair.]
    answer: I can order that many, do you know the size? It is on the side.
  - say: Would they affect my insurance?
    also: [Will that void the maker's warranty?, Are those legal in France?]
    to: adviser
    answer: I cannot answer that, so an adviser will ring you. Any message?

breakdown:
  - say: Can you hear me all right?
    also: [Is anybody there?, "Sorry, it's noisy here."]
    answer: I hear you well, what can I do for you? Go on.
  - say: My car has broken down on the ring road.
    also: [The engine died and I'm stuck on the motorway., I'm stranded with a car that won't start.]
    to: breakdown
    answer: I'm sorry about that, is everyone out of the car? That comes first.
  - say: There is steam coming from the bonnet.
    also: [It made a horrible noise., All the warning lights came on.]
    answer: Please do not open it, are you off the road? Move well back.
  - say: We are all standing behind the barrier now.
    also: [I'm up on the grass verge., Everyone's out and away from the traffic.]
    to: recovery
    answer: That is good to hear, where exactly is the car? A landmark helps.
  - say: We are just past the retail park.
    also: [Near junction five., Opposite the petrol station.]
    answer: A truck is coming, and will arrive within the hour. Stay where you are.
  - say: Okay that makes sense.
    also: [Alright we'll wait., Great thanks.]
    to: wrap_up
    answer: Help is on its way, do you need anything else? I am here.
  - say: I should book the other car in too.
    also: [Can I also arrange its yearly check?, I'd like an appointment for the van as well.]
    to: vehicle
    answer: We can arrange that too, what is its registration number? Spell it out.
  - say: I do not know the number by heart.
    also: [I can't remember it., I'd have to go and look.]
    answer: That is quite common, is it on your insurance papers? Have a look.
  - say: This is a bad time so ring me tomorrow.
    also: ["I've got to dash, can we talk later?", Could someone phone me this evening instead?]
    to: callback
    answer: We will ring you, on the next working day then. Anything more?
  - say: That is everything thank you.
    also: [Bye for now., Cheers then.]
    to: goodbye
    answer: Thank you for ringing, and I hope you get home. Goodbye.

invoice:
  - say: Are you open on Saturdays?
    also: [Do you work weekends?, What are your opening hours?]
    answer: We are open on Saturdays, from eight in the morning. Anything else?
  - say: And what time do you close?
    also: [Until when?, How late could I come by?]
    answer: We close at noon then, and at six on weekdays. Does that help?
  - say: Has my Golf been repaired yet?
    also: [I'm checking on the progress of my repair., Is the work on my Audi done?]
    to: repair_status
    answer: I can look that up, which job number is it? Read it out.
  - say: It is under job nine three five.
    also: [The ticket has 731 on it., Number six oh eight.]
    tool: [find_job, {number: "935"}, {state: finished, pounds: 240}]
    to: collection
    answer: The work is finished, so you can collect it today. We shut at six.
  - say: Could my son fetch it for me?
    also: [Can a friend pick it up?, Do I have to come in person?]
    answer: Anyone can collect it, so long as they bring proof. The receipt will do.
  - say: I want to settle the invoice now.
    also: [Can I pay over the phone?, What do I owe you?]
    to: payment
    answer: The total is two forty, shall I text a link? It takes cards.
  - say: That is more than I was quoted.
    also: [That seems steep., Why is it so high?]
    answer: I am sorry for that, it includes parts and labour. Shall I send the link?
  - say: Please read that amount again.
    also: [How much did you say?, Say the total once more.]
    answer: It is two hundred forty, and that includes the tax. Shall I send it?
  - say: Just put me through to a manager.
    also: [I want to speak to a human., Get me whoever is in charge.]
    to: adviser
    answer: An adviser will ring you, and within the next hour. Can I take a message?
  - say: Fine that will be all for today.
    also: [No message., "Nothing else, thanks."]
    to: goodbye
    answer: Thanks for your patience, and we will speak again soon. Goodbye.
