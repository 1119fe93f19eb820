package onebit.os.model;

import java.util.Arrays;
import java.util.Optional;
import onebit.os.gguf.GgufHeader;

/**
 * A GGUF file that accompanies a model but is not a model itself. On the box its name has an ending of its own, since
 * older versions serve the first *.gguf of a model's folder.
 */
public enum Companion {
    /** Turns a picture into the model's input. */
    PROJECTOR(".projector"),
    /** Drafts tokens, which the model then checks all at once. */
    MTP_HEAD(".mtp");

    private final String ending;

    Companion(String ending) {
        this.ending = ending;
    }

    /** By a file's name on the box. Empty for a part of the model itself. */
    public static Optional<Companion> of(String name) {
        return Arrays.stream(values())
                .filter(companion -> name.endsWith(companion.ending))
                .findFirst();
    }

    String nameOnBox(String path) {
        return ModelNames.ofFile(path).replaceFirst("\\.gguf$", ending);
    }

    /** Whether a file with the header {@code own} is of this kind, and has the model's width. */
    boolean fits(GgufHeader own, GgufHeader model) {
        long width = model.own("embedding_length", 0);
        return switch (this) {
            case PROJECTOR ->
                own.numbers().getOrDefault("clip.has_vision_encoder", 0L) == 1
                        && (own.numbers().getOrDefault("clip.vision.projection_dim", 0L) == width
                                || own.tensors().widths().contains(width));
            case MTP_HEAD -> own.own("embedding_length_out", own.own("embedding_length", 0)) == width;
        };
    }
}
