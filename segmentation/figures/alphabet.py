"""Text in the order that people look for it: whatever its case and accents, and "item 2" before "item 10"."""

from string import digits

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.tables.cells import bytes_of

# Letters that are no other letter with an accent, spelled so that they sort where their alphabet has them.
_LETTERS = {
    **{"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"},
    **{"ґ": "г\uffff", "є": "е\uffff", "і": "и\uffff", "ї": "и\uffff\uffff", "й": "и\uffff\uffff\uffff"},
}
_LONGEST_NUMBER = 20
# A regular expression takes seconds on a million texts. So many are ids, whose number is at the end.
_MOST_SEARCHED = 20_000


def ranks(text: pa.DictionaryArray) -> pa.Array:
    """Each cell's place among the distinct texts, null where it is blank."""
    order = pc.sort_indices(_keys(_folded(text.dictionary)))
    places = np.empty(len(order), np.int32)
    places[order.to_numpy()] = np.arange(places.size)
    return pa.array(places).take(text.indices)


def _folded(texts: pa.Array) -> pa.Array:
    if bytes_of(texts).max(initial=0) < 128:
        return pc.ascii_lower(texts)
    texts = pc.utf8_lower(texts)
    written = bytes_of(texts).tobytes()
    for letter, spelling in _LETTERS.items():
        if letter.encode() in written:
            texts = pc.replace_substring(texts, letter, spelling)
    return pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKD"), "[\u0300-\u036f]", "")


def _keys(texts: pa.Array) -> pa.Array:
    """What to sort by, so that numbers within the texts go by their size."""
    if len(texts) <= _MOST_SEARCHED:
        longer = pc.replace_substring_regex(texts, r"\d+", "0" * _LONGEST_NUMBER + r"\0")
        return pc.replace_substring_regex(longer, rf"0*(\d{{{_LONGEST_NUMBER},}})", r"\1")
    # After the same stem, a shorter text has the smaller number.
    lengths = pa.array(map(chr, range(128)), texts.type).take(
        pc.min_element_wise(pc.binary_length(texts), 127)
    )
    return pc.binary_join_element_wise(
        pc.ascii_rtrim(texts, digits), lengths, texts, pa.scalar("\0", texts.type)
    )
