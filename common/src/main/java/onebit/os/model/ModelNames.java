package onebit.os.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import onebit.os.base.BadInput;
import onebit.os.base.Sha256;
import onebit.os.gguf.ProbeModel;
import org.apache.commons.lang3.StringUtils;

/** The names that a model and its files get on the box, whatever they were called. */
final class ModelNames {
    private static final Pattern SPLIT = Pattern.compile("(?is)(.*)-(\\d{5})-of-(\\d{5})(\\.gguf)");
    private static final Pattern ENDING = Pattern.compile("(?i)(-\\d{5}-of-\\d{5})?\\.gguf\\z");
    private static final int MAX_LENGTH = 128;
    private static final int HASH_DIGITS = 6;

    private ModelNames() {}

    /** Given any part of a split model, all its parts in order; otherwise just the name. */
    static List<String> allParts(String name) {
        var split = SPLIT.matcher(name);
        if (!split.matches()) {
            return List.of(name);
        }
        int count = Integer.parseInt(split.group(3));
        if (count < 1 || count > ModelSources.MAX_PARTS) {
            throw new BadInput(
                    "%s claims to be in %d parts".formatted(name, count),
                    "a model may have up to " + ModelSources.MAX_PARTS);
        }
        return IntStream.rangeClosed(1, count)
                .mapToObj(number -> "%s-%05d-of-%s%s".formatted(split.group(1), number, split.group(3), split.group(4)))
                .toList();
    }

    /** A file's name without its folder, the number of its part, and .gguf. */
    static String stem(String path) {
        return ENDING.matcher(fileName(path)).replaceFirst("");
    }

    /** Returns a name that is safe in a path and a shell, with the ending that the engines require. */
    static String ofFile(String path) {
        var part = SPLIT.matcher(fileName(path));
        return safe(stem(path)) + (part.matches() ? "-%s-of-%s".formatted(part.group(2), part.group(3)) : "") + ".gguf";
    }

    /** From the name that {@link #ofFile} gave its first file. */
    static String ofModel(String file) {
        return stem(file).equals(ProbeModel.NAME) ? ProbeModel.NAME + "-model" : stem(file);
    }

    // FilenameUtils would take a backslash for a separator.
    static String fileName(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    private static String safe(String stem) {
        var plain = stem.replaceAll("[^\\w.-]", "_").replaceFirst("^[^A-Za-z0-9]+", "");
        if (!plain.isEmpty() && plain.length() <= MAX_LENGTH && StringUtils.isAsciiPrintable(stem)) {
            return plain;
        }
        // The dropped characters may be the only difference between two models' names, so a hash is added.
        var kept = StringUtils.left(plain, MAX_LENGTH - HASH_DIGITS - 1).replaceFirst("[^A-Za-z0-9]+$", "");
        return (kept.isEmpty() ? "model" : kept) + "-"
                + Sha256.of(stem.getBytes(UTF_8)).hex().substring(0, HASH_DIGITS);
    }
}
