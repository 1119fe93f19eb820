package onebit.os.engine;

import java.io.IOException;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import onebit.os.base.Failed;
import onebit.os.tree.Tree;
import org.apache.commons.lang3.StringUtils;

/**
 * The models that one llama.cpp knows.
 *
 * @param source its commit, or its Debian version
 * @param converted the GGUF architecture that its converter gives each Hugging Face architecture
 * @param loadable the GGUF architectures that it can run
 */
public record Architectures(String source, SortedMap<String, String> converted, SortedSet<String> loadable) {
    /** A projector for images or sound, which cannot be served by itself. */
    private static final String PROJECTOR = "clip";

    private static final Pattern NAME = Pattern.compile("\\{\\s*(LLM_ARCH_\\w+)\\s*,\\s*\"([^\"]+)\"\\s*,?\\s*}");
    private static final Pattern CASE = Pattern.compile("\\bcase\\s+(LLM_ARCH_\\w+)\\s*:");

    static Architectures of(String source, SortedMap<String, String> converted, Stream<String> loadable) {
        var names = loadable.filter(name -> !name.equals(PROJECTOR)).collect(Collectors.toCollection(TreeSet::new));
        if (converted.isEmpty() || names.isEmpty()) {
            throw unreadable(source, converted.isEmpty() ? "a model in its converter" : "a model that it can load");
        }
        return new Architectures(source, converted, names);
    }

    /** From a checkout of llama.cpp. */
    public static Architectures inSource(String source, Tree files) throws IOException {
        var mapping = block(source, files, "/src/llama-model.cpp", "\\bllama_model_mapping\\s*\\([^;{]*\\)\\s*\\{");
        var cases = CASE.matcher(mapping).results().map(found -> found.group(1)).collect(Collectors.toSet());
        var names = block(source, files, "/src/llama-arch.cpp", "\\bLLM_ARCH_NAMES\\s*=?\\s*\\{");
        return of(
                source,
                Converter.models(text(source, files, "/gguf-py/gguf/constants.py"), files, ""),
                NAME.matcher(names)
                        .results()
                        .filter(pair -> cases.contains(pair.group(1)))
                        .map(pair -> pair.group(2)));
    }

    /** The Hugging Face architectures that it can both convert and run. */
    public SortedSet<String> served() {
        var names = new TreeSet<>(converted.keySet());
        names.removeIf(name -> !loadable.contains(converted.get(name)));
        return names;
    }

    /** A top-level C++ definition without its comments: from its opening to the next brace in the first column. */
    private static String block(String source, Tree files, String path, String opening) throws IOException {
        var code = text(source, files, path).replaceAll("(?s)//[^\n]*|/\\*.*?\\*/", "");
        var start = Pattern.compile(opening).matcher(code);
        if (!start.find()) {
            throw unreadable(source, "the table of architectures in " + path.substring(1));
        }
        return StringUtils.substringBefore(code.substring(start.end()), "\n}");
    }

    private static String text(String source, Tree files, String path) throws IOException {
        return files.find(path)
                .orElseThrow(() -> unreadable(source, path.substring(1)))
                .text();
    }

    static Failed unreadable(String source, String missing) {
        return new Failed(
                "cannot make the registry: llama.cpp %s lacks %s".formatted(source, missing),
                "check that the pin is llama.cpp; if its layout has changed, hold it and update 1bit-os");
    }
}
