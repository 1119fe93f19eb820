package onebit.os.image.report;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.channel.Manifest;
import onebit.os.engine.Engine;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** The licences of an image's parts, as the files in its root state them. */
final class Licences {
    static final String PIN = "pin:";

    private static final Pattern DECLARED = Pattern.compile("(?m)^License:[ \t]*(\\S.*)$");
    private static final Pattern COMMON = Pattern.compile("/usr/share/common-licenses/([\\w.+-]*\\w)");
    private static final Map<String, Pattern> BY_HEADING = Map.of(
            "Apache-2.0", Pattern.compile("\\s*Apache License\\s+Version 2\\.0"),
            "MIT", Pattern.compile("\\s*(The )?MIT License"));

    private Licences() {}

    /** The licence files of each part, by the name that the SBOM knows it by. */
    static SortedMap<String, SortedMap<String, Content>> files(Manifest manifest, Tree root) {
        var files = new TreeMap<String, SortedMap<String, Content>>();
        manifest.packages()
                .forEach(one ->
                        files.put(one.name(), found(root, Stream.of("/usr/share/doc/" + one.name() + "/copyright"))));
        for (var pin : manifest.pins()) {
            var paths = Engine.named(manifest.engine()).stream()
                    .flatMap(engine -> engine.licenceFiles(pin, root).stream())
                    .filter(path -> TreePath.name(path).matches("(LICEN[CS]E|COPYING).*"));
            files.put(PIN + pin.name(), found(root, paths));
        }
        return files;
    }

    static Map<String, List<String>> names(SortedMap<String, SortedMap<String, Content>> files) throws IOException {
        var names = new HashMap<String, List<String>>();
        for (var part : files.entrySet()) {
            var own = new TreeSet<String>();
            for (var file : part.getValue().entrySet()) {
                own.addAll(namesIn(file.getKey(), file.getValue().text()));
            }
            names.put(part.getKey(), List.copyOf(own));
        }
        return names;
    }

    /** A free-form licence file is reported as "see PATH", with any common licence that it cites, not guessed at. */
    private static List<String> namesIn(String path, String text) {
        var declared = DECLARED.matcher(text)
                .results()
                .map(line -> line.group(1).strip())
                .toList();
        var headed = BY_HEADING.entrySet().stream()
                .filter(one -> one.getValue().matcher(text).lookingAt())
                .map(Map.Entry::getKey)
                .toList();
        var cited = Stream.concat(COMMON.matcher(text).results().map(one -> one.group(1)), Stream.of("see " + path))
                .toList();
        return !declared.isEmpty() ? declared : !headed.isEmpty() ? headed : cited;
    }

    private static SortedMap<String, Content> found(Tree root, Stream<String> paths) {
        var found = new TreeMap<String, Content>();
        paths.forEach(path -> root.find(path).ifPresent(content -> found.put(path, content)));
        return found;
    }
}
