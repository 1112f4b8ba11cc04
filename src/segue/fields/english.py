"""The English words that the readers know.

Each list is a set of words, or the alternatives of a regular expression. Both are matched against
a turn's tokens: lower case, with contractions opened ("do not") and number words as digits.
"""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _table(pairs: str) -> dict[str, str]:
    """Reads "a=alpha,alfa b=bravo" as {"alpha": "a", "alfa": "a", "bravo": "b"}."""
    entries = (each.split("=") for each in pairs.split())
    return {word: meaning for meaning, words in entries for word in words.split(",")}


ENDINGS = {"n't": "not", "'re": "are", "'ll": "will", "'ve": "have", "'d": "would", "'m": "am"}
HAS_IS = _set("""
    it that what there here he she who how where when everything name number email time date day
    today tomorrow monday tuesday wednesday thursday friday saturday sunday
""")
OPENED = {
    "can't": "can not", "cannot": "can not", "won't": "will not", "let's": "let us",
    "dont": "do not", "cant": "can not", "isnt": "is not", "doesnt": "does not",
    "thats": "that is", "its": "it is", "im": "i am", "whats": "what is", "ain't": "is not",
    "ok": "okay", "o'clock": "oclock", "gonna": "going to", "wanna": "want to",
}  # fmt: skip

NOT_NUMBERS = _set("o ones twos tens seconds thirds")
"""text2num would take these for numbers."""
FILLERS = _set("um umm uh uhh er erm ah aah eh hmm hm mm oh well so")
HESITATION = (
    r"(?<!uh |mm )(?!(?<=\d )(?:uh|er)\W*$|hm at )"  # A postcode's end, and an address's start.
    r"(?:u+h+m*|u+m+|e+r+m+|h+m+|mmm+|(?:e+r+|a+h+)(?=[,.…]))(?! huh| uh| hm)"
)
"""Unlike the other lists, this and the next two are matched against the text as it was written."""
NOISE_TAGS = r"inaudible|unintelligible|noise|silence|blank_audio|music|laugh\w*|cough\w*"
MID_VALUE = (
    r"(?:of|the|and|at|to|past|dot|point|is|double|triple|next|hundred|thousand|nineteen)\|"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty\|(?:one|two|three|four|five|six|seven|eight"
    r"|nine|first|second|third|(?:four|fif|six|seven|eigh|nin)th)\b"
    r"|\|(?:dot|underscore|point)\b"
)
"""The words around a pause, which is written as a bar, that show it to be inside a value."""
GRAMMAR = _set("""
    a an the and or but i me my we us our you your it its this that these those they them their he
    she him her his is am are was were be been being do does did have has had will would can could
    shall should might must to for of on at in by from with about as if then there here not no yes
    what when where which who why how any some just also too very really
""")
COURTESY = _set("""
    please thanks thank cheers great good fine perfect lovely okay sure right alright yeah yep
    sorry actually much all now sir madam
""")
CARRIERS = (FILLERS | GRAMMAR | COURTESY | _set("""
    let say said mean meant think guess suppose maybe perhaps probably possibly possible like love
    prefer want need hoping thinking looking going go come coming get take make try put use book
    reserve work works suit suits sounds best better ideal ideally preferably instead rather around
    roughly approximately only free available convenient nice up under see until till through
    may either date day time number amount total whole sometime course nope anything something
""")) - _set("what when where which who why how")  # fmt: skip
"""Words that may stand around a value without asking for anything else."""
CARRIER_PHRASES = (
    r"(?:how|what) about|(?:change|move|switch) (?:it|that)(?: to)?|scratch that|my (?:mistake|bad)"
    r"|(?:a|an) (?:table|appointment|booking|reservation|visit|slot)|(?:ends?|ending) (?:in|with)"
    r"|the last \d(?: digits)?|no wait|wait no|(?:phone|mobile|cell|account|card) number"
    r"|(?:zip|post|postal) code|(?:e - mail|email)(?: address)?|postcode|was born|date of birth"
    r"|(?:call|reach) me (?:on|at)|(?<=§ )(?:calling|speaking)|(?<=§ )(?:morning|afternoon|evening)"
)

_GOOD = (
    r"(?:right|correct|fine|good|great|perfect|okay|alright|all right|true|lovely|ideal|excellent"
    r"|wonderful|brilliant|spot on)"
)
_QUITE = r"(?:(?:all|very|quite|exactly|absolutely|just|really|totally|entirely|perfectly) )?"
YES = (
    r"yes|yeah|yea|yep|yup|ya|yah|aye|affirmative|correct|confirm(?:ed)?|agreed|i agree|indeed"
    r"|uh (?:- )?huh|mm (?:- )?hm+|mhm+|go ahead|go for it|please do|(?:do|book) it|let us do (?:it"
    rf"|that)|(?:that|this|it|everything|all) (?:all )?(?:is|would be|will be) {_QUITE}{_GOOD}"
    rf"|(?:sounds?|looks?|seems?) {_QUITE}{_GOOD}|(?:that|it|this) (?:works|will work|will do"
    r"|suits)"
    r"|works for me|that is (?:it|the 1)|you (?:have )?got it|you are right|you bet|of course"
    r"|no (?:problem|problems|worries|doubt)|not a problem|why not(?= \.| !|$)|all good"
    r"|i do not mind"
)
WEAK_YES = (
    rf"{_GOOD}|sure(?: thing)?|absolutely|definitely|certainly|exactly|cool|i (?:do|am|have|did"
    r"|would|will)|it is"
)
"""These also open sentences that agree to nothing: "right, so how much is it?"."""
NO = (
    rf"no|nope|nah|negative|never|wrong|incorrect|uh (?:- )?uh|not {_QUITE}{_GOOD}"
    r"|not (?:really|quite|exactly|now|yet|at all|it|what i (?:said|asked|want|wanted|meant))"
    r"|(?:absolutely|definitely|certainly|of course|afraid|rather|better) not|i do not think so"
    r"|(?:does|will|would) not (?:work|do|suit)|i (?:do|am|have|did|would|will) not(?= [.,!]|$)"
    r"|(?:please )?do not (?:do|book) (?:it|that)|please do not|no good|i disagree"
    r"|(?:i )?do not (?:need|want) (?:1|it|that|any)(?= [.,!]| thanks|$)"
)
DOUBT = (
    r"(?:not|never) (?:\w+ )?(?:sure|certain)|unsure|do not know|no idea|dunno|maybe|perhaps"
    r"|probably|possibly|i (?:guess|suppose)|let me (?:think|check|see|ask)|it depends"
    r"|(?<!is )correct (?:the|my)"
)
RESERVATION = _set("""
    but wait except although though however unless if only actually instead hold hang not change
    cancel stop before first apart almost nearly mostly sorry rather should meant make move switch
    provided providing assuming long later mistake different thing question hope back neither nor
    think again what which pardon repeat
""")
"""After a yes, any of these may take it back."""
CHANGES = _set("""
    earlier sooner after next other another different differently half double more less extra
""")
"""After a yes to a read-back, any of these may ask for another value."""
APPROVAL = _set("""
    appointment booking reservation order details information everything help helpful appreciate
    bye goodbye exactly absolutely definitely kind forward send submit proceed done spelled spelt
    super
""")
"""These may stand beside that yes, and add nothing to it."""
SECOND_THOUGHT = r"i meant?|actually|sorry|no(?: ,)? wait"
HARMLESS = (
    r"i think (?:so|that is all)|(?:is|exactly) what i (?:said|want|wanted|need|asked for)"
    r"|thanks again"
    r"|if you (?:would|could|can|do not mind)|(?:no|nothing) (?:more|else|changes?|other \w+)"
    r"|do not need anything(?: else| more)?|that (?:is|will be|would be) (?:all|everything)"
    rf"|i am (?:all )?{_GOOD}(?! with)"
    r"|make (?:the|that|my) (?:booking|reservation|appointment)(?= [.,!]| please|$)"
    r"|can not wait|see you(?: then| later| soon)?|all i need(?:ed)?"
)

GREETING = (
    r"(?:hello|hi|hey|hiya|howdy)(?: there| again)?|good (?:morning|afternoon|evening|day)"
    r"|are you (?:still )?there(?= \?|$)|can you hear me|(?:is )?(?:any|some)(?:one|body) there"
)
REPEAT = (
    r"(?:say|read) (?:that|it|this|them) (?:back )?(?:again|1 more time|once more)|(?:say"
    r"|come) again"
    r"|repeat(?: (?:that|it|this|yourself|the question)|(?= [.,?!]| please|$))"
    r"|(?:i beg your )?pardon(?: me)?"
    r"|what (?:was that|did you (?:just )?(?:say|ask)|was the question)(?: again)?|1 more time"
    r"|(?:did|could|do|can) not (?:quite )?(?:catch|hear|get|understand)(?: (?:that|you|it))?"
    r"|(?<![a-z] )did you (?:just )?say(?: [^\s?.]+){1,8} \?"
    r"|i missed that|^(?:(?:i am )?sorry ,? ?)?(?:what|huh|eh)(?: \?| \.)?$"
    r"|^(?:(?:i am )?sorry|excuse me) \?$"
)
_WHILE = r"(?:(?:a|1) (?:moment|minute|2nd|sec|min|tick)|(?:2|a few) (?:seconds|secs|ticks))"
WAIT = (
    rf"(?:hold|hang) on(?: {_WHILE})?|(?:wait|just|give me|gimme)(?: just)? {_WHILE}"
    r"|(?<!not )(?<!to )(?<!the )(?<!long )wait"
    rf"|^{_WHILE}|1 (?:moment|sec)|bear with me|let me (?:just )?(?:think|check|see|look|find|get"
    r"|grab)(?: (?:it|that|(?:my|the|a) \w+))?"
)
SKIP = (
    r"skip(?: (?:it|that|this)(?: 1)?|(?= [.,?!]| please|$))|^pass(?= [.,]|$)|not applicable"
    r"|(?:rather|prefer) not(?: to)?(?: say| answer| (?:give|share) (?:it|that)(?: out)?"
    r"|(?= [.,]|$))|(?:do not have|have not got) (?:1|it|any|that|an?)|no preference"
    r"|do not want to (?:say|answer|(?:give|share) (?:it|that|1)(?: out)?)"
    r"|leave (?:it|that) (?:blank|out)"
)

_HELPERS = r"(?:is|are|was|were|do|does|did|can|could|will|would|should|shall|may|have|has|am)"
ASKS_FACT = (
    r"(?:what|when|where|which|who|why|how)(?: \w+){0,3} " + _HELPERS + r"|(?:what|how) about"
    r"|how (?:much|many|long|far)|(?:please )?(?:(?:can|could|would|will) you (?:please )?)?"
    r"(?:tell me|let me know|explain)|i (?:\w+ ){1,2}to (?:know|ask)|do you know"
)
ASKS_WHETHER = (
    rf"{_HELPERS} (?:i|we|you|there|they|he|she)|(?:is|are|does|will|would|was) \S+"
    r"|i (?:was wondering|wonder)"
)
PROPOSES = (
    r"(?:(?:can|could|will|would) you|(?:can|could|may|shall|should) (?:i|we|it|that))"
    r"(?!(?: \w+){0,2} (?:tell|know|explain|park|bring|open|close|cancel|charge|cost|need|wear"
    r"|eat))"
    r"|(?:would|will|is) it (?:be )?(?:possible|okay|alright)|i (?:was wondering"
    r"|wonder) if (?:i|we)"
    r"|(?:would|will) (?:i|we) be able"
)
ASKS_FOR = (
    r"(?:is|are) there|(?:do|would) (?:you|they) (?:have|show|see)|have you(?: got)?|any|anything"
    r"|what (?:else|other)"
)
BOOKABLE = _set("""
    anything something else other others another availability available opening slot space table
    room seat ticket appointment flight train bus car
""")

RULES_OUT = (
    r"(?:not|except|instead of|rather than|other than|apart from|(?:any\w*|any \w+) but|never"
    r"|neither|busy|away|unavailable|not think (?:i|we) (?:can|could))"
    r"(?: (?:do|make|come|want|need|say|said|be|free|available|it|in|on|at|for|the|to|go|ask))*"
)
RULED_OUT = (
    r"(?:is|was|does|will|would|are) (?:not|no good|wrong|incorrect|bad|out|impossible|too \w+)"
    r"|i (?:can not|am (?:busy|away|not))"
)
TAKEN_BACK = (
    r"(?:[,.-] )*(?:(?:no|actually)(?: ,)? (?:wait|hang on|hold on)|wait(?: ,)? no|scratch that)"
)
"""At the end of a turn, this withdraws the value before it."""
TELLS_OF_THE_PAST = (
    r"(?:i|we|it|you|they|he|she) (?:(?!need|want|hoped|wonder|prefer)\w{3,}ed|rang|came|spoke"
    r"|broke|was here|was there)(?: \w+){0,3}"
)
PREFERRED = r"(?:, )?(?:i meant?(?= [.,!]|$)|instead(?! of)|(?:is|would be|works|suits me) better)"
"""After a value, this puts it in place of the one before."""
REPAIR = _set("no sorry mean meant actually rather wait instead correction scratch make oops not")
WISHES = _set("want prefer like need")
FAULT = _set("wrong incorrect not change fix mistake misspelled misspelt misheard different off")
TYPE_WORDS = {
    "date": _set("date day month year"),
    "time": _set("time hour"),
    "name": _set("name surname spelling"),
    "number": _set("number"),
    "money": _set("amount price sum"),
    "digits": _set("number digit code"),
    "phone": _set("phone number mobile"),
    "email": _set("email mail"),
    "address": _set("address street"),
    "postcode": _set("postcode zip postal"),
}
SYNONYMS = _table("""
    start=from,starting,begin,beginning,first,arrive,arrival,arriving,checkin,pickup,pick,picked
    start=picking,collect,leave,leaving,depart,departure,departing,outbound,onward,origin
    end=until,till,til,untill,through,thru,ending,last,finish,checkout,dropoff,drop,dropped,dropping
    end=return,returned,returning,back,inbound,destination
    people=person,guest,adult,seat,ticket,passenger,traveler,traveller,party,diner,rider,group,us
    people=attendee,member,head,pax,folk,spot,place,friend
    day=night,stay,duration,length room=suite bed=bedroom bath=bathroom child=children,kid
    bag=luggage,baggage,suitcase birth=born,dob,birthday,birthdate stop=layover,transfer star=rating
""")
"""Words that point to the same field. The left side is only a label."""

A_STAY = r"check|arriv"
"""In the name or description of a field, this shows that the dates are those of a stay."""

MONTHS = _set("""
    january february march april may june july august september october november december
""")
MONTH_FORMS = {"sept": 9}
WEEKDAY_FORMS = {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}
DAYS_AWAY = {
    "day after tomorrow": 2, "day before yesterday": -2, "tomorrow": 1, "yesterday": -1,
    "today": 0, "tonight": 0, "this morning": 0, "this afternoon": 0, "this evening": 0,
}  # fmt: skip
DAYS_IN = {"day": 1, "night": 1, "week": 7, "fortnight": 14}
DAY_PARTS = _table("am=morning,breakfast pm=afternoon,evening,night,tonight,dinner,supper,lunch")
NAMED_TIMES = {"noon": 12, "midday": 12, "midnight": 0}
CURRENCIES = r"dollars?|bucks?|pounds?|quid|euros?|rupees?|yen|usd|gbp|eur|[$£€¥₹]"
CENTS = r"cents?|pence|p"
SCALES = {
    "k": 1000,
    "dozen": 12,
    "grand": 1000,
    "thousand": 1000,
    "million": 10**6,
    "billion": 10**9,
}
MEASURES = _set("year month week day night hour minute mile percent star dollar pound euro time")
COUNTS = {
    r"(?:just|only) (?:me|myself)|(?:by|for) myself|on my own": 1,
    r"(?:me|myself) and my \w+[^s ]|my \w+[^s ] and (?:i|me|myself)|both of us": 2,
}
AMOUNTS = {
    "half a dozen": 6,
    "a dozen": 12,
    "a couple of": 2,
    "a couple": 2,
    "a single": 1,
    "none": 0,
}

REPEATS = {"double": 2, "triple": 3, "treble": 3}
DIGIT_LINKS = _set("and then dash hyphen slash space")
ZEROS = _set("oh o nil naught")
DIGIT_SOUNDS = _table("1=won 2=to,too 3=free,tree 4=for,fore 5=v 6=sex 8=ate 9=niner")
"""What a recogniser writes for a digit that stands alone; "v" is its Roman five."""
ALPHABET = _table("""
    a=alpha,alfa b=bravo c=charlie d=delta e=echo f=foxtrot g=golf h=hotel i=india j=juliet,juliett
    k=kilo l=lima m=mike n=november o=oscar p=papa q=quebec r=romeo s=sierra t=tango u=uniform
    v=victor w=whiskey,whisky x=xray y=yankee z=zulu,zebra
""")
LETTER_SOUNDS = _table("""
    a=ay,eh b=be,bee c=see,sea d=dee,the e=ee f=ef,eff g=gee h=aitch,haitch,age i=eye,aye j=jay
    k=kay,okay l=el,ell m=em,am n=en,and,in,+ o=oh,owe p=pee,pea q=queue,cue r=are,ar,our
    s=es,ess,ask
    t=tea,tee u=you v=vee,we x=ex y=why z=zed,zedd,zee,said
""")
CONFUSED = {"h": "8", "8": "ha", "a": "8"}
"""Characters whose names sound alike, for when the one that was heard cannot be right."""
EMAIL_SIGNS = _table(".=dot,period,point _=underscore -=dash,hyphen,minus +=plus @=at")

EMAIL_ASIDES = r"(?:(?:that is )?all (?:in )?)?(?:1 word|lower ?case)|(?:with )?no spaces?"

TITLES = _set("mr mrs ms miss mister dr doctor prof professor mx")
NAME_CUE = (
    r"(?:my|the|his|her|their) (?:\w+ )?(?:sur)?name (?:is|would be|will be|should be)|name is"
    r"|(?:under|in) the name(?: of)?|(?:is|it|be|booked|booking|reservation) under|^under|call me"
)
FIRST_NAME = r"(?:first|1st|given) name"
LAST_NAME = r"(?:last|family|2nd) name|surname"
NAME_PART = rf"(?:my )?(?:{FIRST_NAME}|{LAST_NAME})(?: is)?"
NAME_HINT = r"it is|this is|i am|that is|it should be|should be|i said|make (?:it|that)"
NAME_PARTICLES = _set("van von de der den del della di da du la le bin ibn al el st mac mc")
WRITTEN_PARTICLES = NAME_PARTICLES | _set("do dos das des dal dalla lo los las zu")
"""These stay in lower case inside a name."""
SPELLING_WORDS = _set("spelled spelt spell spelling capital letter letters lowercase uppercase")
SPELLING_SYLLABLES = _set("am in en el es ar ay ee ell and be")
"""Among run-together letters these are more often two letters than the name of one."""
NAME_BREAKS = _set("space surname last 1st name then")
ALSO_NAMES = _set("will may do an he so")
ALSO_SURNAMES = _set("call main new card book close money english back down real nice")
NOT_NAMES = (CARRIERS | GRAMMAR | _set("""
    operator agent person human representative manager supervisor someone somebody anyone anybody
    nobody staff reception receptionist customer service services support sales billing department
    help emergency urgent fire gas smoke leak leaking flood police ambulance pain hurt hurts
    bleeding
    cancel stop quit exit end goodbye bye hello hi hey menu main back start over again repeat wait
    speak talk call calling connect transfer complain complaint refund order account balance card
    booking appointment reservation reschedule change wrong incorrect correct mistake problem issue
    question information know understand hear tell give send pay payment lost stolen broken fraud
    smell feel stuck locked name names surname first last full spelled spelt spelling nothing none
    never mind whatever forget else other another more money savings checking phone email address
    today tomorrow yesterday monday tuesday wednesday thursday friday saturday sunday morning
    afternoon evening tonight next new real live technical opening hours open closed out off down
    because still already ready busy late interested afraid unsure done nah yup huh english spanish
    people hospital insurance password delivery parking prices voicemail message skip myself dunno
    after before following bad
""")) - _set("love best free good day")  # fmt: skip
RELATIONS = _set(
    "friend mother mom mum father dad brother sister son daughter wife husband partner"
)
STREETS = _set("""
    street st road rd avenue ave lane ln drive dr way close court ct place pl boulevard blvd square
    terrace crescent gardens grove hill park row highway parkway circle trail walk mews box broadway
""")
ADDRESS_CUE = (
    r"address (?:is|would be|should be)|(?:live|living|located) (?:at|on|in)|(?:deliver"
    r"|ship)(?: it)? to"
)
