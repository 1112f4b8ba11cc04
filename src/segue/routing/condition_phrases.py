"""Patterns for how authors word a condition. Those for callers are in `caller_phrases`."""

import re

from segue.routing.words import any_of

CALLER = (
    r"caller|user|customer|client|they|person|patient|guest|member|passenger|employee|prospect"
    r"|lead|tenant|resident|recipient|callee|candidate|applicant|respondent|student|subscriber"
)
# Whoever wants or asks for something is the caller, whatever the agent calls them.
_SUBJECT = (
    rf"(?:the |a )?(?:{CALLER})(?: on the (?:line|phone))?"
    r"(?= (?:no longer|now|still|will|does|did|was|chose"
    r"|is|are|has|have|\w+n't|\w+ly|\w+s|\w+ed|would|want|need"
    r"|ask|say|said|can|gave|lost|forgot|with|who)\b)"
    r"(?! (?:services|accounts|records|details|reviews))"
    r"|the \w+(?= (?:wants|asks|says|agrees|would like|wishes|is (?:calling|asking|ready to))\b)"
)
OPENING = re.compile(
    r"^(?:(?:use|call|transfer|route|hand off|go|switch)(?: to)?"
    r"(?: this(?: agent| route| stage| tool)?| here)? (?=when|if|for|once)"
    r"|this (?:sub-?agent|agent|stage|assistant|specialist) )?"
    rf"(?:(?:when(?:ever)?|if|once|after|as soon as|either|or|and|{_SUBJECT}"
    r"|explicitly|clearly|now) )*"
)
PREAMBLE = re.compile(
    r"^(?:(?:wants?|needs?|would like|wishes|asks?|asking|calling|is|are|has|have|mentions|handles?"
    r"|helps?|deals|to|for|about|with|regarding|related|know|whether|(?:a |any )?questions?"
    r"|anything(?: to do)?|responsible|speciali[sz]es in|assists|answers"
    r"|callers|customers|users) )+"
)
_HAS = r"^(?:(?:has|have|is|are|says?|said|indicates?|that|they|they're|already|just|clearly) )*"
_SAYS = r"^(?:(?:says|said|states|indicates) (?:that )?)?"
WANTS = r"(?:wants?|would like|wishes|ready|asks?|needs?)"
_HUMAN = (
    r"(?:an? |the |our )?(?:(?:real|live|human|actual|customer service) )*(?:person|human|agent"
    r"|operator|representative|manager|supervisor|someone|somebody|staff|member of staff)"
)
LANGUAGES = {"spanish": "es", "french": "fr", "german": "de", "italian": "it", "portuguese": "pt"}
_LANGUAGE = f"({'|'.join(LANGUAGES)})"
SPEAKS = re.compile(
    rf"(?:(?:handles|for|serves|helps) )?(?:(?:(?:{CALLER})s (?:who |that )?)?"
    r"(?:speaks?|(?:is )?speaking|writes|prefers?|(?:wants|prefers) to (?:speak|continue))"
    rf"(?: in)? {_LANGUAGE}|{_LANGUAGE}[ -](?:speakers|(?:speaking|language) (?:\w+ ?){{1,2}})"
    rf"|(?:calls|callers|conversations|support) in {_LANGUAGE})"
)
FINISH = any_of(
    r"(?:goodbye|bye|farewell)(?! to (?:their|his|her|an?) )",
    r"hangs? up|that's (?:all|everything)",
    r"needs nothing|nothing (?:else|more|further|left)",
    r"no (?:more|further|other|remaining) (?:questions?|requests?|help|assistance)",
    r"\w+n't (?:need|want|have|require) (?:any(?:thing)? )?(?:else|more|further)",
    r"\w+n't (?:need|have) any other|(?:needs|questions) have been (?:met|answered)",
    r"(?:ends?|finish(?:es)?|closes?|concludes?|wraps? up)(?: out)?"
    r" the (?:call|conversation|chat)",
    r"(?:issue|problem|request) (?:is|has been) (?:resolved|solved)$|wrapping up$",
    rf"{WANTS} to (?:finish|end|wrap(?: things| it)? up|go|leave|exit|stop talking)$",
    r"signs? off$",
    r"(?:has|have) (?:everything|all|what) (?:that )?they need(?:ed)?$",
    r"(?:call|conversation|chat|interaction) (?:is|has) "
    r"(?:over|complete|finished|done|ended|ending|(?:at|come to) an end)",
    rf"{_HAS}(?:all )?(?:done|finished|satisfied)(?: with .*)?$",
)
PERSON = any_of(
    rf"(?:{WANTS}|for|requests?|demands?|(?:speak|talk)\w* (?:to|with)|escalat\w+ to"
    rf"|transfer\w* to|(?:put through|connected|passed) to|reach|^) ?{_HUMAN}"
    r"(?: being| member| colleague| advis[eo]r)?"
    r"(?: instead| directly| (?:on|from) (?:the|our) (?:team|staff))?$",
    r"human (?:help|support|assistance|handoff|escalation)",
    r"(?:for|to|with|wants|demands|requests) an? (?:human|live|real) \w+$",
)
UPSET = any_of(
    r"^(?:(?:is|are|sounds?|seems?|gets?|becomes?|very) )*"
    r"(?:angry|upset|frustrated|annoyed|furious|unhappy|dissatisfied)$"
)
DECLINE = any_of(
    rf"{_HAS}(?:declines?|refuses?|rejects?|disagree[sd]?|turns down|says no|said no"
    r"|objects to|withholds(?: their)?(?: consent| permission)?|opts out of|turns(?= .* down$))",
    r"^(?:has|have) (?:declined|refused|rejected|turned down)(?= (?:the|to|our|it)\b|$)",
    rf"{_HAS}(?:(?:isn't|aren't|not) (?:interested|willing)|unwilling|(?:would )?rather not"
    r"|(?:doesn't|don't|won't) (?:agree|accept|consent|allow|permit|approve"
    r"|give (?:their )?(?:consent|permission)|confirm|want(?! (?:their|his|her)\b)))",
)
AGREE = any_of(
    rf"{_HAS}(?:agree[sd]?|accept(?:s|ed)|confirm(?:s|ed)|consent(?:s|ed)|approve[sd]"
    r"|says yes|said yes|(?:gives|given|grants) (?:their )?(?:consent|permission)"
    r"|allows|permits|authori[sz]es|opts in(?:to)?)",
    rf"^{WANTS} to (?:proceed|go ahead|continue)$",
    r"^(?:is|are) (?:happy|willing|free|available|able) to (?:talk|speak|chat|continue|proceed)",
    r"^(?:is|are) interested$",
    r"^(?:has|have) (?:the )?time(?: to (?:talk|speak|chat))?(?= now$|$)",
    rf"{_SAYS}(?:now is|it's) a (?:good|convenient) time(?: to (?:talk|speak|chat))?",
    rf"{_SAYS}(?:the |all |every)[\w -]* (?:is|are) (?:all )?(?:correct|right|accurate)$",
)
CORRECT = any_of(
    rf"{_SAYS}(?:the|some|an?|any|one|part|something|anything)(?: [\w -]+)? (?:(?:is|are|was) "
    r"(?:wrong|incorrect|inaccurate|out of date)|(?:isn't|aren't) (?:right|correct))",
    r"^(?:corrects|(?:makes|gives|has|offers) a correction|points out an? (?:mistake|error))",
    rf"^{WANTS} to (?:(?:change|correct|fix|amend) (?:something|anything|(?:an?|any|some|the"
    r"|one of the) details?)|make (?:a change|changes|a correction))$",
)
WITHDRAW = any_of(
    rf"{_HAS}(?:no longer (?:wants?|needs?|wishes|interested)|(?:gives|given) up|abandons|backs out"
    r"|change[sd] their mind|decide[sd] (?:not to|against)|calls(?= .*\boff$))",
    r"(?:doesn't|don't) (?:want|need)(?= .* (?:any ?more|any longer|after all|at all)$)",
)
LATER = any_of(
    rf"(?:{_HAS}|{_SAYS})(?:too )?"
    r"(?:busy|(?:can't|unable to|not able to) (?:talk|speak)(?! to| with))",
    rf"{_SAYS}(?:it's|now is|this is|it isn't|now isn't) (?:not )?an? "
    r"(?:bad|inconvenient|(?<=n't a )good|(?<=not a )good) time",
    rf"^(?:{WANTS}|requests|prefers)(?: \w+){{0,4}} (?:call|called|callback|rung|contacted)"
    r"(?: \w+){0,3} (?:later|(?:another|other|better|different) (?:time|day))",
)
STOP_CALLING = any_of(
    rf"^(?:{WANTS}|requests|demands|says|tells)(?: \w+){{0,3}} (?:(?:not|never)(?: to)?(?: be)? "
    r"(?:call|contact|phon)\w*|stop (?:calling|contacting)|no (?:more|further) calls"
    r"|(?:removed from|taken off) (?:the|our|your) (?:\w+ )?list)",
    r"^(?:doesn't|don't) want (?:to be (?:called|contacted) again|any more calls)",
    r"do(?:n't|-not)[ -]call (?:list|request)",
)
_OPTIONS = r"(?:slot|time|option|date|day|window|choice|appointment|alternative)s?"
NEITHER = any_of(
    r"^(?:can (?:make|do)|wants|likes|accepts|says) (?:that )?(?:neither|none of)",
    rf"^(?:neither|none) (?:of the )?(?:\w+ )?{_OPTIONS} (?:work|suit|is|are)\w*",
    r"^(?:rejects|declines|turns down) (?:both|all)",
    r"^can't (?:make|do|attend) (?:either|any of)",
)
CHOOSE = any_of(
    rf"{_HAS}(?:chooses|chosen?|picks|picked|selects|selected|accepts(?= one of))"
    rf" (?:one(?: of .*)?|an? (?:\w+ ){{0,2}}{_OPTIONS}(?: .*offered)?)$"
)
MORE = any_of(
    r"^(?:has|have|asks|raises|brings up) (?:an? )?(?:another|further|additional|more|follow-up)"
    r" (?:question|request|issue|matter)s?(?: or \w+)?$",
    r"^(?:needs|wants)(?: help with)? "
    r"(?:something (?:more|further)|(?:more|further) (?:help|assistance))$",
)
# Said beside a wish or a state, these add nothing that has to be checked.
MOOD = any_of(r"^(?:(?:is|are) (?:happy|satisfied|pleased|content)|thanks)")
GIVE = any_of(
    rf"{_HAS}(?:gives|given|gave|provide[sd]|supplie[sd]|stated|told (?:you|us))"
    r"(?= (?:their|his|her|an?|the|both|all)\b)"
)
OUTSIDE = any_of(
    r"^(?:anything|everything|something|any(?: \w+)?|all(?: \w+)?|a (?:question|request|topic))"
    r"(?: that| which|'s| that's| is)* (?:not|isn't|aren't|other than|except|but|besides"
    r"|apart from|outside|unrelated|beyond)(?: about| related| of| to)*",
    r"^(?:anything|everything|something) (?:else|different)|^else$|^otherwise|^fallback|off.topic",
    r"^(?:(?:any|all|an?|some) )?(?:other|another|different|unrelated) "
    r"(?:topic|subject|request|question|matter|issue|[ie]nquir(?:y|ie))s?",
    r"^(?:the |their )?(?:question|request|topic|issue) (?:isn't|is unrelated|is outside)"
    r"(?: about| related| of| to)*",
    r"^none of (?:the|these)(?: above| others?| other routes)?",
    r"^non(?=-\w+ (?:questions|topics|requests))",
    r"^(?:anything|something) (?:that )?(?:you|this \w+) (?:can't|doesn't|don't) .*",
    r"out(?:side)? of scope|changes? the (?:subject|topic)|^(?:not|isn't) (?:about|related to)",
)
PASSIVE = re.compile(
    r"^(?:the \w+'s |their |the |an? )?(.+?) (?:has|have|is|are)(?: all| both| now)?(?: been)? "
    r"(confirmed|accepted|approved|agreed|collected|provided|given|gathered|known|captured)"
    r"(?: by the \w+)?$"
)
EXCEPT = re.compile(r"(?:[,;.] | \(| )(?:but not|except(?: for)?|excluding)\b|(?:[,;.] | \()not ")
ALTERNATIVE = re.compile(r"([.;:!?]\s+|,? or |, (?:and )?| / )")
PART = re.compile(r",? (?:or|and|such as|including|like) |[,;:.] |[()/]")
