package onebit.os.engine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.StringTokenizer;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import onebit.os.base.ValueHash;
import onebit.os.format.Chunks;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** Finds private source, build paths and credentials in files. A finding never quotes source or a credential. */
public final class LeakScan {
    static final LeakScan NONE = new LeakScan();

    /** The shortest line that counts as evidence of a leak. Shorter lines are common to all programs. */
    private static final int TELLING_LINE = 32;

    private static final Pattern NOT_TELLING = Pattern.compile("#\\s*(include|pragma|!).*|\\P{Alpha}*");
    /** The comment at a file's top, which is most often a licence that public files have too. */
    private static final Pattern HEADER = Pattern.compile("(?s)\\A(?:\\s++|/\\*.*?\\*/|(?://|#[\\s#!])[^\n]*+)*+");

    private static final Globs LOGIN_FILES = Globs.of("**/{.netrc,.git-credentials}");
    /** The pattern of each kind of credential, keyed by a literal string that a fast search looks for first. */
    private static final Map<String, Pattern> CREDENTIALS = Map.of(
            "PRIVATE KEY-----", Pattern.compile("PRIVATE KEY-----\\s+(?:[\\w-]+: [^\n]*\\s+)*[A-Za-z0-9+/]{40}"),
            "ghp_", Pattern.compile("ghp_[A-Za-z0-9]{36}"),
            "gho_", Pattern.compile("gho_[A-Za-z0-9]{36}"),
            "ghs_", Pattern.compile("ghs_[A-Za-z0-9]{36}"),
            "github_pat_", Pattern.compile("github_pat_\\w{60}"),
            "hf_", Pattern.compile("hf_(?<!\\whf_)[A-Za-z]{34}\\b"));

    private final SortedMap<String, String> privateLines = new TreeMap<>();
    private final Map<Content, String> privateFiles = new HashMap<>();
    private final SortedSet<String> paths = new TreeSet<>();

    private LeakScan() {}

    LeakScan(Tree privateKernels, List<Path> hostFolders) throws IOException {
        paths.add(BuildScript.PRIVATE_KERNELS);
        // Skip paths as short as /src or /opt/x, which occur in many harmless strings.
        hostFolders.stream()
                .filter(folder -> folder.getNameCount() > 2)
                .forEach(folder -> paths.add(new String(folder.toString().getBytes(UTF_8), ISO_8859_1)));
        for (var file : privateKernels.files().entrySet()) {
            var name = file.getKey().substring(1);
            if (file.getKey().startsWith(EngineSources.ADDON + "/")
                    && !TreePath.name(name).matches("(LICEN[CS]E|NOTICE|COPYING).*")) {
                var text = new String(file.getValue().bytes(), ISO_8859_1);
                if (!text.isBlank() && text.indexOf('\0') < 0) {
                    privateFiles.put(file.getValue(), name);
                    HEADER.matcher(text)
                            .replaceFirst("")
                            .lines()
                            .map(String::strip)
                            .filter(line -> line.length() >= TELLING_LINE
                                    && !NOT_TELLING.matcher(line).matches())
                            .forEach(line -> privateLines.putIfAbsent(line, name));
                }
            }
        }
    }

    List<String> faultsIn(Tree files, Store store) throws IOException {
        var faults = new ArrayList<String>();
        var sought = ValueHash.of(List.of(privateLines, paths));
        for (var file : files.files().entrySet()) {
            var content = file.getValue();
            var found = content.size() < 1 << 20
                    ? search(content)
                    : new String(
                            store.blob(
                                            CacheKey.of("scans", LeakScan.class, sought, content),
                                            out -> out.write(search(content).getBytes(UTF_8)))
                                    .bytes(),
                            UTF_8);
            if (privateFiles.containsKey(content)) {
                found = "is the private source file " + privateFiles.get(content);
            } else if (LOGIN_FILES.matches(file.getKey())) {
                found = "is a file of credentials";
            }
            found.lines().forEach(what -> faults.add(file.getKey() + " " + what));
        }
        return faults;
    }

    private String search(Content content) throws IOException {
        var found = new TreeSet<String>();
        Chunks.forEach(content, chunk -> {
            paths.stream().filter(chunk::contains).forEach(path -> found.add("holds the build path " + path));
            CREDENTIALS.forEach((sign, form) -> {
                if (chunk.contains(sign) && form.matcher(chunk).find()) {
                    found.add("holds a credential: a private key or an access token");
                }
            });
            if (!privateLines.isEmpty()) {
                for (var lines = new StringTokenizer(chunk, "\n\0"); lines.hasMoreTokens(); ) {
                    var line = lines.nextToken();
                    var source = line.length() < TELLING_LINE ? null : privateLines.get(line.strip());
                    if (source != null) {
                        found.add("holds private source text from " + source);
                    }
                }
            }
        });
        return String.join("\n", found);
    }
}
