static const std::map<llm_arch, const char *> LLM_ARCH_NAMES = {
    { LLM_ARCH_CLIP,    "clip"      },
    { LLM_ARCH_LLAMA,   "llama"     },
    { LLM_ARCH_OTTER,   "otter"     },
    { LLM_ARCH_HERON,   "heron-moe" },
    { LLM_ARCH_UNKNOWN, "(unknown)" },
};
