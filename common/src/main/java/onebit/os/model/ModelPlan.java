package onebit.os.model;

import java.util.List;

/** How a model is to run: the contents of the two files beside it. */
public record ModelPlan(SetupFile file) {
    public ModelSetup setup() {
        return file.setup();
    }

    /** All that the engine gets beside the model and the address. */
    public List<String> arguments() {
        return file.arguments();
    }

    /** The options file, which is all that an older version passes to the engine. */
    public String optionsText() {
        return String.join("\n", file.options()) + "\n";
    }
}
