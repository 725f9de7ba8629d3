"""Ask the model that comes with flyvec."""

import flyvec

wv = flyvec.load_pretrained()
print("violin:", *dict(wv.most_similar("violin", topn=5)))
print("king - man + woman:", *dict(wv.most_similar(["king", "woman"], ["man"], topn=3)))
print("odd one out:", wv.doesnt_match(["breakfast", "lunch", "dinner", "volcano"]))
print("volcanoish:", *dict(wv.most_similar(wv.hash_unseen("volcanoish"), topn=3)))
for unit, words in wv.explain("bank", "river")[:3]:
    print(f"bank and river share unit {unit}:", *words)
