package onebit.os.pins;

import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Text;

/** The git repositories that the hrx engine is built from. */
public enum PinName {
    ENGINE("engine"),
    LLAMA_CPP("llama.cpp"),
    HRX_SYSTEM("hrx-system"),
    GPU_KERNELS("gpu-kernels");

    /** Those that the engine's own repository has a gitlink for. */
    public static final List<PinName> SUBMODULES = List.of(LLAMA_CPP, HRX_SYSTEM);

    private final String name;

    PinName(String name) {
        this.name = name;
    }

    /** Finds a pin by the name that a user typed, ignoring case and surrounding spaces. */
    public static PinName named(String typed) {
        return Stream.of(values())
                .filter(pin -> pin.name.equalsIgnoreCase(typed.strip()))
                .findFirst()
                .orElseThrow(() -> new BadInput(
                        "there is no pin named " + typed,
                        Text.nearest(typed, List.of(names()))
                                .map(nearest -> "did you mean " + nearest + "?")
                                .orElse("the source pins are " + String.join(", ", names()))));
    }

    static String[] names() {
        return Stream.of(values()).map(PinName::toString).toArray(String[]::new);
    }

    public String pathInEngine() {
        return "third_party/" + name;
    }

    @Override
    public String toString() {
        return name;
    }
}
