"""The words with which a respondent gives no answer."""

import re

from segmentation.tables.cells import MISSING

_NO_ANSWER = re.compile(
    r"(i |item |legitimate |valid |system |user |respondent )?"
    r"(do ?n[o']?t (know|remember|recall)|dk|refus\w+|declined?($| to \w+)|no (answer|response|opinion)"
    r"|not (applicable|asked|answered|stated|sure)|does ?n[o']?t apply|n a|missing|unknown|unsure|skip(ped)?$"
    r"|(would |'d )?(prefer|rather) not|can ?(no|')?t (say|choose|tell|remember)|have ?n[o']?t (used|tried)"
    r"|(ich )?wei(ß|ss) (es )?nicht|keine angabe|k a|(je )?ne sai[st] pas|nsp|sans (opinion|réponse)"
    r"|no (lo )?(sé|se$|sabe|contesta|responde|aplica)|prefiero no|ns n[cr]|não (sei|sabe)|non (so|sa)"
    r"|weet (ik )?niet|geen mening|не знаю|важко сказати|затрудняюсь)\b.*"
)


def plain(text: str) -> str:
    """Lower-case words, without marks."""
    return " ".join(re.findall(r"[\w']+", text.lower().replace("’", "'").replace("_", " ")))


def is_no_answer(text: str) -> bool:
    """ "Don't know", "9 Refused" or "N/A". "None" is an answer to "How much?"."""
    words = re.sub(r"^\d+ ", "", plain(text))
    return bool(_NO_ANSWER.fullmatch(words)) or (text.lower() in MISSING and words != "none")
