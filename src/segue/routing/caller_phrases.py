"""Fixed phrases of spoken English, which mean the same whatever the call is about."""

from segue.routing.words import any_of

SMALL_TALK = (
    "hello",
    "how are you",
    "thank you",
    "yes",
    "no",
    "what can you help me with",
    "who are you",
    "is this a machine or a person",
    "say that again",
    "who is your employer",
    "what should i call you",
    "what did i say earlier",
    "tell me something",
    "i have a question",
    "how much is it",
    "what time",
)

_END = r"(?=\W*$|,| (?:for (?:now|today|me)|today|now|then|here|thanks?|i (?:need|want|had))\w*\b)"
FAREWELL = any_of(
    r"goodbye|bye|farewell|good ?night(?=\W*$)|talk (?:to you )?(?:later|soon)|take care(?! of)",
    r"(?<!to )(?<!i )(?<!we )(?<!n't )see (?:you|ya)",
    r"have a (?:good|great|nice|lovely|wonderful) (?:day|one|night|evening|afternoon|weekend)\W*$",
    rf"(?:that|this)(?:'s|'ll| was| is| should| would)(?: (?:be|going to|gonna|about|really))*"
    rf" (?:all|everything|enough)(?: the help)?{_END}",
    r"that(?:'ll| should) do(?: nicely| me)?(?=\W*$|,? (?:thank|for now))",
    r"it's all for (?:now|today)",
    r"(?:thanks|thank you),? that's it\W*$|catch you later|signing off",
    rf"that(?:'ll| should| would|(?:'s| was) (?:going to|gonna)) (?:be|do) it{_END}",
    r"that's it,? (?:for (?:now|today|me)|from me|thanks|thank you)",
    r"(?:^no\w*,?|think|guess) that's it",
    r"(?:that's|that was|have|got) (?:all|everything)(?: the \w+)?(?: that)? (?:i|we) (?:need|want)"
    r"(?:ed)?(?! to (?:know )?about)",
    rf"nothing (?:else|more|further){_END}|no (?:more|other|further) questions",
    r"(?:don't|won't) (?:need|have) (?:anything (?:else|more|further)|any (?:more|other) \w+\W*$)",
    rf"(?:i'm|we're|we are|^)(?: ?all)? ?(?:done|finished|all set){_END}",
    r"that's (?:the lot|(?:me|us)(?: all)? (?:done|sorted|set|finished))|enjoy (?:your|the rest)",
    r"that (?:covers|takes care of) (?:it|everything)",
    r"(?:end|finish) (?:the|this) (?:call|conversation|chat)|(?:can|i'll|to) hang up",
    rf"(?:(?:have|got|need) to|gotta|must|better) (?:go|run){_END}",
    rf"(?:ready to|we can|let's) (?:finish|stop|wrap(?: things| it)? up|leave it there){_END}",
)
FAREWELLS = (
    "that's all i need",
    "that'll be all for today",
    "i don't need any more help",
    "i have no more questions",
    "we can end the call",
    "it was nice talking to you",
    "bye for now",
)
NOT_YET = any_of(
    r"(?:not|\w+n't)(?: \w+){0,2} (?:done|finished|ready|all set|hang up|go yet|goodbye|end the)",
    r"not (?:quite )?(?:all|everything)|before (?:i|we|you)|(?:one|a few) (?:more|other|last)",
    r"another (?:question|thing)|wait|hold on|hang on|(?:is|will|would) that",
)
# Ways to take up or turn down an offer, beyond the yes and no that the field readers know.
ACCEPTS = any_of(
    r"^(?:sure|absolutely|definitely|certainly)(?=,)|go on then|(?:sign|count) me (?:up|in)",
    r"i (?:accept|consent)|i'll take (?:it|one)|i'd (?:love|be happy|be glad) to|fire away",
    r"(?:\w+'s )?(?:fine|okay|ok|good) (?:by|with) me|(?<!n't )(?:feel free|by all means)",
    r"(?:wouldn't|don't) change (?:a thing|anything)|nothing to change",
    r"(?:\w+ )?should be (?:fine|okay|ok)",
)
DECLINES = any_of(
    r"not (?:interested|for me|right now|today|this time|at (?:the moment|this time))",
    r"please don't(?=\W*$)|(?:not |un)comfortable with",
    r"i (?:decline|refuse)|i'll pass|maybe (?:later|another time|next time)",
    r"i (?:don't|can't|won't) (?:agree|accept|consent|allow)",
    r"i don't (?:want|need) (?:it|that|one|to)(?=\W*$)|^i'm (?:good|fine)(?=\W*$|,? thank)",
)
WRONG = any_of(
    r"(?<!nothing )(?<!no )(?:wrong|incorrect|mistake)",
    r"(?:not|\w+n't)(?: \w+)? (?:right|correct|work)(?! now)",
)
CORRECTION = any_of(
    r"(?<!what )(?<!as )(?<!like )i (?:said|meant|asked for|ordered)|(?:meant|supposed) to be",
    r"should (?:be|have been|say)(?! (?:fine|ok|okay|good|great|right|all|it|enough|able|there))",
    r"(?<!can )(?<!'ll )make (?:it|that)(?= \w)",
    r"(?<!n't )(?<!to )change (?:it|that|the)|(?<=, )not (?:the |an? )?\w+\W*$",
    r"(?:i|we)(?:'ve)? moved|(?:that's|it's) (?:my|our|the) old|(?:it's|that's|has) changed",
    r"you (?:missed|forgot|left out)|not quite",
)
ASKS_IF_MINDS = any_of(r"(?:do|would) you (?:mind|object)|any objections?")
MINDS = any_of(
    r"i (?:do|would) mind|^(?:yes|yeah),? (?:actually,? )?i (?:do|would)(?=\W*$|,)",
    r"rather you didn't",
)
DOES_NOT_MIND = any_of(
    r"not at all|(?:course|certainly|absolutely) not|not (?:really|a bit|in the \w+)",
    r"\w+n't (?:mind|bother me)|^no,? i (?:don't|wouldn't)(?=\W*$)|no objections?",
)
WITHDRAWS = any_of(
    r"never ?mind|(?<!n't )forget (?:about )?(?:it|that|the|all)|don't bother|changed my mind",
    r"(?:scrap|cancel|drop) (?:it|that|the (?:whole|order|booking)|everything)",
    r"call (?:it|the \w+ \w+) off",
    r"(?:i'll|just|let's|we'll) leave it(?! (?:at|as|with|there))|i give up|won't bother",
    r"no need(?! to (?:change|correct|repeat|read|check|worry|apologi[sz]e|explain))",
    r"(?:don't|won't) (?:want|need|be needing)(?: \w+){0,4} (?:any ?more|any longer|after all)",
    r"no longer (?:want|need|interested)",
)
REPLACES = any_of(r"instead|rather|make (?:it|that)|let's (?:do|say|go)|(?:how|what) about")
NEITHER = any_of(
    r"neither|none of (?:those|them|these)|(?:\w+n't|not)(?: \w+){1,2} either",
    r"both(?: \w+){0,3} (?:no good|bad|out|impossible)",
)
LATER = any_of(
    r"(?:call|ring|phone|try(?= me| us))(?: me| us)?(?: (?:back|again))?"
    r" (?:later|tomorrow|tonight|another|some other|next|after|this \w+|in (?:an?|\w+ \w+s))",
    r"(?:can|could|please|you'll have to)(?: you)? (?:call|ring|phone)(?: me)? back",
    r"(?:bad|(?:not|isn't)(?: really)? (?:a|the) (?:good|great|best)) (?:time|moment)",
    r"(?:i'm|we're)(?: (?:a bit|really|very|just|kind of|actually))* "
    r"(?:busy(?! (?:on|then|that|all|\w+days?))|driving|at work"
    r"|in a meeting|in the middle of)|can't (?:talk|speak)(?! to| with)",
)
STOP_CALLING = any_of(
    r"(?:stop|quit) (?:calling|ringing|phoning|contacting)|no more calls|lose (?:my|this) number",
    r"(?:don't|never)(?: ever)? (?:call|ring|phone|contact)(?: \w+){0,2} (?:again|any ?more)",
    r"(?:take|remove|get) (?:me|us|(?:my|this) \w+) (?:off|from)(?: \w+){1,3} (?:list|database)",
)
CONTENT = any_of(r"(?:i'm|we're|all) (?:good|fine|okay|ok|sorted)")
ASKS_FOR_FACTS = any_of(
    r"^(?:how (?:long|much|soon|does|would)|what(?! about)|what's|which|is|does)"
)
OFFERS_A_CHOICE = any_of(
    r"prefer|rather|offer|choose|suits?|better|either|(?:i|we) (?:can|could)(?! help)"
)
ITS_ME = any_of(
    r"^(?:(?:yes|yeah),? )?(?:speaking|(?:that's|it's) me|this is (?:she|he|her|him))(?=\W*$|,)"
)
ASKS_FOR_LANGUAGE = any_of(
    r"(?<!n't )(?:speaks?|continue in|talk in) (\w+)\W*(?:please\W*)?$", r"^(?:in )?(\w+),? please"
)
ONE_MORE = any_of(r"(?:one|a few) (?:more|other|last)|another (?:question|thing)")
_HUMAN = (
    r"(?:person|human|agent|operator|representative|rep|manager|supervisor|receptionist|staff"
    r"|someone|somebody|customer service)"
)
PERSON = any_of(
    rf"(?:(?:speak|talk|chat)\w* (?:to|with)|(?:connect|transfer|put|pass) (?:me|you)"
    rf"(?: \w+){{0,2}})(?: \w+){{0,3}} {_HUMAN}",
    rf"(?:want|need|like|get|get me|give me|is there) (?:an?|the|your)"
    rf"(?: real| live| actual)? {_HUMAN}"
    r"(?=\W*$| (?:please|now|being|there|available|on the|i can))",
    r"(?:put|patch) me through(?=\W*$|,| to an? )|(?:get|give) me whoever(?:'s)?",
    r"(?:get|give) me some(?:one|body)(?=\W*$| (?:real|else|who|i can))",
    r"(?:real|actual|live) (?:person|human)(?= (?:i|we) c|\W*$| please)",
    r"(?:can|could) (?:some(?:one|body)|one of (?:your|the) \w+)"
    r" (?:there |else )?(?:talk|walk|speak)",
    rf"^(?:(?:an?|real|live|human|just|please) )*(?!some){_HUMAN}(?:,? please)?\W*$",
)
MACHINE = any_of(r"(?:talk|speak)\w* (?:to|with) an? (?:machine|robot|bot|computer|ai)")
ABOUT_THE_AGENT = any_of(r"am i|are you|is this|i (?:was|already)")
UPSET = any_of(
    r"(?<!not )(?:angry|furious|upset|frustrat\w+|annoy\w+|ridiculous|unacceptable|outrageous)",
    r"fed up|sick (?:and tired )?of|waste of (?:my )?time|useless|had enough|(?:not |un)happy",
)
READ_BACK = any_of(
    r"right(?! now| away)|correct|confirm|(?:sound|look)s? (?:good|ok|okay)|is that ok(?:ay)?"
)
ALL_DONE = any_of(r"(?:is|will|would) that(?: be)? (?:all|everything|it)")
THANKS = any_of(r"thanks?|appreciate\w*|helpful|cheers")
OFFER = any_of(
    r"would you like|do you (?:want|need)|shall i|(?:are you calling|is (?:it|this)) about"
)
