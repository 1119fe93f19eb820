package onebit.os.model;

import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Sha256;
import onebit.os.gguf.GgufHeader;

/**
 * A model whose header has been read, wherever its files are.
 *
 * @param source a path, a web address or a name on the hub, without any secret
 * @param parts its own files, and then those of its {@linkplain Companion companions}
 * @param headers what a request for its files must carry, such as a token
 */
public record Model(String name, String source, List<Part> parts, GgufHeader header, Map<String, String> headers) {
    public static final Pattern NAME = Pattern.compile("(?!probe$)[A-Za-z0-9][\\w.-]{0,127}");

    /** One file, under the name that it has on the box. Its source is a file: or a web address. */
    public record Part(String name, long size, Optional<Sha256> sha256, URI source) {
        public boolean isLocal() {
            return "file".equals(source.getScheme());
        }

        public Path file() {
            return Path.of(source);
        }
    }

    public Model {
        requireName(name);
    }

    public static void requireName(String name) {
        if (!NAME.matcher(name).matches()) {
            throw new BadInput(
                    "'%s' is invalid as a model's name".formatted(name),
                    "rename it, or give --name: letters, digits and ._- but not \"probe\"");
        }
    }

    /** Reads each local file whose hash is not known. */
    public Model withLocalHashes() throws IOException {
        var hashed = new ArrayList<Part>();
        for (var part : parts) {
            hashed.add(
                    part.isLocal() && part.sha256().isEmpty()
                            ? new Part(part.name(), part.size(), Optional.of(Sha256.of(part.file())), part.source())
                            : part);
        }
        return new Model(name, source, hashed, header, headers);
    }

    public ModelContents contents() {
        return new ModelContents(name, header, parts.stream().collect(toMap(Part::name, Part::size)));
    }

    public long size() {
        return parts.stream().mapToLong(Part::size).sum();
    }

    /** Without the headers, which may hold a token. */
    @Override
    public String toString() {
        return name;
    }
}
