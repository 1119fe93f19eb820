@ModelBase.register(
    "LlamaForCausalLM",  # the usual name (since 2023)
    # "SwitchedOffForCausalLM",
    'MistralForCausalLM',
)
@ModelBase.example("someone/some-model")
class LlamaModel(ModelBase):
    """Not this:
class Imagined(ModelBase):
    model_arch = gguf.MODEL_ARCH.OTTER
    """
    model_arch = gguf.MODEL_ARCH.LLAMA


@ModelBase.register("OtterForCausalLM")
class OtterModel(ModelBase):
    model_arch = gguf.MODEL_ARCH.OTTER


@ModelBase.register("HeronForCausalLM", "MistralForCausalLM")
class HeronModel(ModelBase):
    model_arch = gguf.MODEL_ARCH.HERON


class Mixin:
    def pick(self):
        model_arch = gguf.MODEL_ARCH.HERON


@ModelBase.register("PupForCausalLM")
class PupModel(Mixin, OtterModel,
               LlamaModel):
    pass


@ModelBase.register("OtterVisionModel")
class OtterVision(ModelBase):
    model_arch = gguf.MODEL_ARCH.MMPROJ
