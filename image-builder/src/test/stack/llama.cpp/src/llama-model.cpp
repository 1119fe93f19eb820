static llama_model * llama_model_mapping(llm_arch arch, const llama_model_params & params) {
    switch (arch) {
        case LLM_ARCH_CLIP:
        case LLM_ARCH_LLAMA:
            return new llama_model_llama(params);
        case LLM_ARCH_OTTER:
            return new llama_model_otter(params);
        // case LLM_ARCH_HERON:
        default:
            throw std::runtime_error("unsupported");
    }
}

int rope_type(llm_arch arch) {
    switch (arch) {
        case LLM_ARCH_HERON:
            return 1;
    }
}
