"""Prints each GGUF architecture for which the installed libllama can make a model."""
import ctypes
import itertools
import os
import resource

library = ctypes.CDLL("libllama.so.0")
name_of = library["_Z13llm_arch_name8llm_arch"]
name_of.restype = ctypes.c_char_p
create = library["_Z18llama_model_create8llm_archRK18llama_model_params"]
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

for number in itertools.count():
    name = name_of(number).decode()
    if "unknown" in name:
        break
    # The library refuses with a C++ exception, which ends the process that asked.
    if os.fork() == 0:
        os.close(2)
        create(number, ctypes.create_string_buffer(4096))
        os._exit(0)
    if os.wait()[1] == 0:
        print(name, flush=True)
