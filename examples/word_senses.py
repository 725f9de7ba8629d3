"""Tell the senses of a word apart by its contextual hashes."""

import flyvec

wv = flyvec.load_pretrained()
sentences = [
    "We fished from the bank of the river",
    "Reeds grow on the muddy bank of the stream",
    "The bank approved the loan",
    "Her bank raised the interest on the mortgage",
]
hashes = [wv.hash_in_context(sentence, "bank", context_weight=3) for sentence in sentences]
for sentence, bits in zip(sentences, hashes, strict=True):
    overlaps = [wv.overlap(bits, other) for other in hashes]
    print(f"{sentence}: overlaps {overlaps}; near", *dict(wv.most_similar(bits, topn=4)))
