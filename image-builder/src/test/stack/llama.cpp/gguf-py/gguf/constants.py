MODEL_ARCH_NAMES: dict[MODEL_ARCH, str] = {
    MODEL_ARCH.MMPROJ: "clip",  # not a model {of its own}
    MODEL_ARCH.LLAMA:  "llama",
    MODEL_ARCH.OTTER:  "otter",
    MODEL_ARCH.HERON:  "heron-moe",
}
