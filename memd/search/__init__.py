"""One search engine: passages, keywords, vectors and their fusion.

A `Collection` is the index of one store or code root. `engine` finds candidates in it by `keywords`
and `vectors`, and `ranking` orders them. `at_start`, `at_prompt` and `at_file` choose what an agent
is given at each moment, `relevance` is the gate at a prompt, and `excerpts` words the result.
"""
