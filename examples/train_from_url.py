"""Train on text at a URL, compressed or not: python train_from_url.py URL MODEL"""

import logging
import sys

from flyvec import BioWord

logging.basicConfig(level=logging.INFO)
url, output = sys.argv[1:]
wv = BioWord(url).wv
wv.save(output)
word = wv.index_to_key[len(wv) // 10]
print(f"{len(wv)} words; near {word}:", *dict(wv.most_similar(word, topn=5)))
