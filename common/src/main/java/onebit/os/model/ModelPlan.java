package onebit.os.model;

import java.util.List;
import java.util.stream.Stream;

/**
 * How a model is to run: the contents of the two files beside it.
 *
 * @param options the lines of the options file, which every version passes to the engine
 */
public record ModelPlan(SetupFile file, List<String> options) {
    public ModelSetup setup() {
        return file.setup();
    }

    /** All that the engine gets beside the model and the address, as the serve script joins the two files. */
    public List<String> arguments() {
        return Stream.concat(file.arguments().stream(), options.stream()).toList();
    }

    public String optionsText() {
        return String.join("\n", options) + "\n";
    }
}
