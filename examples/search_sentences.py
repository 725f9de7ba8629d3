"""Find the sentence nearest in meaning to a question, though they share no word."""

import flyvec

wv = flyvec.load_pretrained()
sentences = [
    "Doctors treat infections with antibiotics",
    "Telescopes reveal distant galaxies",
    "Strikers score goals in football matches",
    "Bakers knead dough for bread",
]
hashes = {sentence: wv.hash_sentence(sentence) for sentence in sentences}
for question in ["medicine against disease", "astronomy and stars"]:
    query = wv.hash_sentence(question)
    print(question, "->", max(sentences, key=lambda text: wv.overlap(query, hashes[text])))
