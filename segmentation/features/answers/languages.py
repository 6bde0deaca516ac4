"""The words of scales in German, Spanish, French, Portuguese, Italian and Dutch, put into English."""

import re
import unicodedata

# Without accents. A phrase comes before the words that it holds.
ENGLISH = {
    "neutral": r"^(ni|nem|ne|weder|nao \w+ nem|niet .* niet) .*|.* noch .*|teils teils|unentschieden"
    r"|neutr[aeo]+l?e?|indiferente|indifferente|indecis[oa]?|mittel(ma(ss|ß)ig)?",
    "almost never": "fast nie|casi nunca|presque jamais|quase nunca|quasi mai|bijna nooit|sehr selten",
    "almost always": "fast immer|casi siempre|presque toujours|quase sempre|quasi sempre|bijna altijd",
    "never": "nie(mals)?|nunca|jamais|mai|nooit",
    "rarely": "selten|raras? ve(z|ces)|pocas veces|rarement|raramente|zelden",
    "sometimes": "manchmal|(a|algunas) veces|parfois|as vezes|a volte|qualche volta|soms",
    "occasionally": "gelegentlich|ocasionalmente|de vez en cuando|de temps en temps",
    "often": "oft|haufig|a menudo|con frecuencia|fre[cq]uentemente|muchas veces|souvent|spesso|vaak",
    "always": "immer|siempre|toujours|sempre|altijd",
    "not at all": "(uberhaupt|(ganz und )?gar) nicht|(para )?nada|pas du tout|per n(iente|ulla)"
    "|helemaal niet",
    "a little": "ein (wenig|bisschen)|un poco|un peu|um pouco|een beetje",
    "not very": "wenig(er)?|kaum|poco|peu|pouco|pas vraiment",
    "completely": "voll( und ganz)?|vollig|vollkommen|au(ss|ß)erst|(total|completa|extremada)mente"
    "|tout a fait|(totale|complete|extreme)ment|del tutto|helemaal|volledig",
    "very": "sehr|stark|muy|mucho|tres|muito|molto|zeer|heel",
    "quite": "ziemlich|uberwiegend|weitgehend|bastante|assez|abbastanza|redelijk",
    "somewhat": "eher|etwas|teilweise|algo|mas bien|parcialmente|em parte|plutot|enigszins",
    "disagree": "lehne|(en |in )?(desacuerdo|disaccordo|desaccord)|discordo|(mee )?oneens",
    "agree": "stimm[et]|trifft|de acuerdo|d'accordo?|concordo|(mee )?eens",
    "dissatisfied": "unzufrieden|insatis(fech[oa]|faite?|feit[oa])|insoddisfatt[oa]|ontevreden",
    "satisfied": "zufrieden|satis(fech[oa]|faite?|feit[oa])|soddisfatt[oa]|tevreden",
    "unimportant": "unwichtig|onbelangrijk",
    "important": "wichtig|importante|belangrijk",
    "unlikely": "unwahrscheinlich|improba(ble|bile)|improvavel|onwaarschijnlijk",
    "likely": "wahrscheinlich|proba(ble|bile)|provavel|waarschijnlijk",
    "bad": "schlecht|mal[oa]|mauvaise?|ruim|slecht",
    "good": "gut|buen[oa]|bon(ne)?|bom|buon[oa]|goed",
    "fair": "regular|befriedigend",
    "excellent": "ausgezeichnet|excelente|eccellente|uitstekend",
    "not": "nicht|no|pas|nao|non|niet",
    "": "ich|zu|ab|estoy|(?<=ed )[ae]",
}


def in_english(words: str) -> str:
    """From lower-case words without marks. Those that are not known stay."""
    words = "".join(c for c in unicodedata.normalize("NFD", words) if not unicodedata.combining(c))
    for meant, written in ENGLISH.items():
        words = re.sub(rf"(?<![\w'])({written})(?![\w'])", meant, words)
    return " ".join(words.split())
