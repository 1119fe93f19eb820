class ModelBase:
    model_arch: gguf.MODEL_ARCH


@ModelBase.register("ReplacedForCausalLM")
class OtterModel(ModelBase):
    model_arch = gguf.MODEL_ARCH.LLAMA
