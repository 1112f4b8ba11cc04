"""Patterns for how authors word a condition. Those for callers are in `caller_phrases`."""

import re

from segue.routing.words import any_of

_CALLER = r"caller|user|customer|client|they|person|patient|guest|member|passenger|employee"
# Whoever wants or asks for something is the caller, whatever the agent calls them.
_SUBJECT = (
    rf"(?:the |a )?(?:{_CALLER})(?= (?:is|are|has|have|\w+n't|\w+ly|\w+s|\w+ed|would|want|need"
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
WANTS = r"(?:wants?|would like|wishes|ready|asks?|needs?)"
_HUMAN = (
    r"(?:an? |the |our )?(?:(?:real|live|human|actual|customer service) )*(?:person|human|agent"
    r"|operator|representative|manager|supervisor|someone|somebody|staff|member of staff)"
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
    rf"|transfer\w* to|reach|^) ?{_HUMAN}(?: being| member)?"
    r"(?: instead| directly| (?:on|from) (?:the|our) (?:team|staff))?$",
    r"human (?:help|support|assistance|handoff|escalation)",
)
UPSET = any_of(
    r"^(?:(?:is|are|sounds?|seems?|gets?|becomes?|very) )*"
    r"(?:angry|upset|frustrated|annoyed|furious|unhappy|dissatisfied)$"
)
DECLINE = any_of(
    rf"{_HAS}(?:declines?|refuses?|rejects?|disagree[sd]?|turns down|says no|said no)",
    r"^(?:has|have) (?:declined|refused|rejected|turned down)(?= (?:the|to|our|it)\b|$)",
    rf"{_HAS}(?:(?:isn't|aren't|not) interested|(?:doesn't|don't) (?:agree|accept|consent"
    r"|confirm|want(?! (?:their|his|her)\b)))",
)
AGREE = any_of(
    rf"{_HAS}(?:agree[sd]?|accept(?:s|ed)|confirm(?:s|ed)|consent(?:s|ed)|approve[sd]"
    r"|says yes|said yes|(?:gives|given) (?:their )?(?:consent|permission))",
    rf"^{WANTS} to (?:proceed|go ahead|continue)$",
)
GIVE = any_of(
    rf"{_HAS}(?:gives|given|gave|provide[sd]|supplie[sd]|stated|told (?:you|us))"
    r"(?= (?:their|his|her|an?|the|both)\b)"
)
OUTSIDE = any_of(
    r"^(?:anything|everything|something|any(?: \w+)?|all(?: \w+)?|a (?:question|request|topic))"
    r"(?: that| which|'s| that's| is)* (?:not|isn't|aren't|other than|except|but|besides"
    r"|apart from|outside|unrelated|beyond)(?: about| related| of| to)*",
    r"^(?:anything|everything|something) (?:else|different)|^otherwise|^fallback|off.topic",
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
    r"^(?:the \w+'s |their |the |an? )?(.+?) (?:has been|have been|is|are) "
    r"(confirmed|accepted|approved|agreed|collected|provided|given|gathered)(?: by the \w+)?$"
)
EXCEPT = re.compile(r"(?:[,;.] | \(| )(?:but not|except(?: for)?|excluding)\b|(?:[,;.] | \()not ")
ALTERNATIVE = re.compile(r"([.;:!?]\s+|,? or |, (?:and )?| / )")
PART = re.compile(r",? (?:or|and|such as|including|like) |[,;:.] |[()/]")
