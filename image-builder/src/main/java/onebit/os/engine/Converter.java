package onebit.os.engine;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.lang3.StringUtils;

/** Reads which models llama.cpp's converter registers, without running any of its Python. */
final class Converter {
    private static final Pattern NAMES = Pattern.compile("(?ms)^MODEL_ARCH_NAMES\\b[^=]*=\\s*\\{(.*?)}");
    private static final Pattern NAME = Pattern.compile("MODEL_ARCH\\.(\\w+)\\s*:\\s*[\"']([^\"']+)");
    private static final Pattern STRING_OR_COMMENT = Pattern.compile(
            "(?s)\"\"\".*?\"\"\"|'''.*?'''|#[^\n]*|(\"(?:[^\"\\\\\n]++|\\\\.)*+\"|'(?:[^'\\\\\n]++|\\\\.)*+')");
    private static final Pattern STATEMENT = Pattern.compile("(?m)^(?=[@\\w])");
    private static final Pattern REGISTER = Pattern.compile("@[\\w.]+\\.register\\(");
    private static final Pattern QUOTED = Pattern.compile("[\"']([^\"']+)[\"']");
    private static final Pattern CLASS = Pattern.compile("class\\s+(\\w+)\\s*(?:\\(([^)]*)\\))?\\s*:");
    private static final Pattern ARCHITECTURE =
            Pattern.compile("(?m)^(?: {1,4}|\t)model_arch\\s*(?::[^=\n]*)?=\\s*gguf\\.MODEL_ARCH\\.(\\w+)");

    private final Map<String, ModelClass> classes = new LinkedHashMap<>();

    private record ModelClass(List<String> registered, List<String> bases, Optional<String> architecture) {}

    private Converter() {}

    /** Each Hugging Face architecture with its GGUF name. {@code folder} holds the converter, and is "" for the top. */
    static SortedMap<String, String> models(String constants, Tree files, String folder) throws IOException {
        var names = new HashMap<String, String>();
        NAMES.matcher(code(constants))
                .results()
                .flatMap(table -> NAME.matcher(table.group(1)).results())
                .forEach(pair -> names.put(pair.group(1), pair.group(2)));
        names.remove("MMPROJ");

        var converter = new Converter();
        converter.read(files.find(folder + "/convert_hf_to_gguf.py").orElse(Content.of("")));
        for (var path : files.below(folder + "/conversion").keySet()) {
            if (path.endsWith(".py") && TreePath.parent(path).equals(folder + "/conversion")) {
                converter.read(files.require(path));
            }
        }
        var models = new TreeMap<String, String>();
        converter.classes.forEach((name, model) -> converter
                .architectureOf(name, new HashSet<>())
                .map(names::get)
                .ifPresent(gguf -> model.registered().forEach(registered -> models.putIfAbsent(registered, gguf))));
        return models;
    }

    private void read(Content file) throws IOException {
        var registered = new ArrayList<String>();
        for (var statement : STATEMENT.split(code(file.text()), -1)) {
            var header = CLASS.matcher(statement);
            if (REGISTER.matcher(statement).lookingAt()) {
                QUOTED.matcher(statement).results().forEach(name -> registered.add(name.group(1)));
            } else if (header.lookingAt()) {
                var bases = List.of(StringUtils.split(Objects.toString(header.group(2), ""), ", \r\n"));
                var own = ARCHITECTURE
                        .matcher(statement)
                        .results()
                        .map(line -> line.group(1))
                        .findFirst();
                classes.put(header.group(1), new ModelClass(List.copyOf(registered), bases, own));
                registered.clear();
            } else if (!statement.startsWith("@")) {
                registered.clear();
            }
        }
    }

    private Optional<String> architectureOf(String name, Set<String> seen) {
        var model = classes.get(name);
        if (model == null || !seen.add(name)) {
            return Optional.empty();
        }
        return model.architecture()
                .or(() -> model.bases().stream()
                        .flatMap(base -> architectureOf(base, seen).stream())
                        .findFirst());
    }

    /** Without comments and docstrings, which often hold code that is switched off. */
    private static String code(String python) {
        return STRING_OR_COMMENT.matcher(python).replaceAll("$1");
    }
}
