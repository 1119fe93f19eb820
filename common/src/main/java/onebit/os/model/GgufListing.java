package onebit.os.model;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import org.jspecify.annotations.Nullable;

/** The files of a repository or a folder, told apart by the names that publishers give them. */
record GgufListing(Collection<String> paths) {
    private static final Pattern PROJECTOR = Pattern.compile("(?i)mmproj");
    private static final Pattern MTP_HEAD = Pattern.compile("(?i)^mtp-");
    /** Importance matrices, and other kinds of drafting. */
    private static final Pattern OTHER = Pattern.compile("(?i)^imatrix|[.]imatrix[.]|^(eagle3|dflash|dspark)-");

    /** Marks a publisher's own variant of a quantisation. */
    private static final Pattern VARIANT = Pattern.compile("(?i)(^|[-._/])(UD|i1)[-._]");
    /** Matches the parts of a file name that are not the model's name, such as the quantisation. */
    private static final Pattern NOT_THE_NAME = Pattern.compile(
            "(?<![a-z0-9])(mmproj|mtp|model|ud|i1|b?fp?(16|32)|mxfp4|[it]?q\\d(_[a-z0-9]{1,3})*)(?![a-z0-9])");

    /**
     * In order of preference. A projector loses too much below 16 bits. An MTP head only proposes tokens, and is faster
     * with 8.
     */
    private static final List<String> PROJECTOR_TYPES = List.of("f16", "bf16", "q8_0", "f32");

    private static final List<String> HEAD_TYPES = List.of("q8_0", "q4_0", "q4_k_m", "f16", "bf16");

    /** The path of each model. For a split model, it is the path of the first part. */
    List<String> models() {
        return named(name -> !PROJECTOR.matcher(name).find()
                        && !MTP_HEAD.matcher(name).find()
                        && !OTHER.matcher(name).find())
                .stream()
                .map(path -> path.replaceFirst("(?i)-\\d{5}(-of-\\d{5}\\.gguf)$", "-00001$1"))
                .distinct()
                .toList();
    }

    List<String> requireModels(String repository) {
        var models = models();
        if (models.isEmpty()) {
            boolean safetensors = paths.stream().anyMatch(path -> path.endsWith(".safetensors"));
            throw new BadInput(
                    "%s has no GGUF model%s"
                            .formatted(
                                    repository, safetensors ? ", only safetensors, which the engines cannot load" : ""),
                    "name a repository that has one, often called %s-GGUF, or convert it with llama.cpp's convert_hf_to_gguf.py and add that file"
                            .formatted(ModelNames.fileName(repository)));
        }
        return models;
    }

    /** {@code wanted} is a quantisation, or any longer end of a file's path. */
    String choose(String repository, @Nullable String wanted) {
        var models = requireModels(repository);
        var matches = wanted == null ? models : matching(models, wanted);
        if (matches.stream().map(GgufListing::withoutEnding).distinct().count() != 1) {
            throw new BadInput(
                    "%s has %s for %s:%s"
                            .formatted(
                                    repository,
                                    Text.count(matches.size(), "GGUF model"),
                                    Objects.toString(wanted, "no QUANT"),
                                    Text.quote(matches.isEmpty() ? models : matches)),
                    "after the colon, give one of these names, or enough of its end");
        }
        // Some repositories have a model both whole and in parts.
        return matches.stream()
                .min(Comparator.comparing((String path) -> wanted == null || !path.endsWith(wanted))
                        .thenComparingInt(String::length))
                .orElseThrow();
    }

    /** The files that may be this companion of a model, the likeliest first. */
    List<String> candidates(Companion companion, String model) {
        var pattern = companion == Companion.PROJECTOR ? PROJECTOR : MTP_HEAD;
        var types = companion == Companion.PROJECTOR ? PROJECTOR_TYPES : HEAD_TYPES;
        return named(name -> pattern.matcher(name).find()
                        && ModelNames.allParts(name).size() == 1)
                .stream()
                .sorted(Comparator.comparing((String path) -> !isNamedFor(path, model))
                        .thenComparingLong(path -> -words(path).stream()
                                .filter(words(model)::contains)
                                .count())
                        .thenComparingInt(path -> rank(path, types))
                        .thenComparing(Comparator.naturalOrder()))
                .toList();
    }

    /** A generic name such as mmproj-F16.gguf counts only if all models here are quantisations of the same one. */
    boolean clearlyBelongs(String companion, String model) {
        return words(companion).isEmpty()
                ? models().stream().allMatch(other -> words(other).equals(words(model)))
                : isNamedFor(companion, model);
    }

    private static List<String> matching(List<String> models, String wanted) {
        var end = withoutEnding(wanted);
        // One file's whole name can be the end of another's.
        var whole = models.stream()
                .filter(path -> withoutEnding(path).equalsIgnoreCase(end))
                .toList();
        var matches = models.stream()
                .filter(path -> withoutEnding(path).matches("(?is)(.*[-._/ ])?" + Pattern.quote(end)))
                .toList();
        var plain =
                matches.stream().filter(path -> !VARIANT.matcher(path).find()).toList();
        return !whole.isEmpty() ? whole : !plain.isEmpty() ? plain : matches;
    }

    private static String withoutEnding(String path) {
        return path.replaceFirst("(?i)(-\\d{5}-of-\\d{5})?(\\.gguf)?$", "");
    }

    private static boolean isNamedFor(String companion, String model) {
        return words(model).containsAll(words(companion));
    }

    private static List<String> words(String path) {
        var name = NOT_THE_NAME
                .matcher(ModelNames.stem(path).toLowerCase(Locale.ROOT))
                .replaceAll("");
        return Arrays.stream(name.split("[-._ ]+"))
                .filter(word -> !word.isEmpty())
                .toList();
    }

    private static int rank(String path, List<String> types) {
        int rank = 0;
        while (rank < types.size() && !path.matches("(?is)(.*[^a-z0-9])?" + types.get(rank) + "[-.].*")) {
            rank++;
        }
        return rank;
    }

    private List<String> named(Predicate<String> name) {
        return paths.stream()
                .filter(path -> path.toLowerCase(Locale.ROOT).endsWith(".gguf") && name.test(ModelNames.fileName(path)))
                .toList();
    }
}
