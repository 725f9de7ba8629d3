from flyvec.cli import run

run()
