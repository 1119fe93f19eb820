package onebit.os.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Http;
import onebit.os.base.HttpFault;
import onebit.os.base.Json;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Hugging Face's hub, or the one that HF_ENDPOINT names. The token goes to that host alone. */
public record HuggingFace(URI endpoint, Optional<String> token) {
    private static final Pattern REFERENCE = Pattern.compile("([\\w.-]+/[\\w.-]+)(?::(.+))?");
    private static final Pattern NEWEST_FILE = Pattern.compile("([\\w.-]+/[\\w.-]+)/resolve/main/.+");
    private static final Pattern TOKEN = Pattern.compile("[!-~]+");
    private static final Set<Integer> NO_ACCESS = Set.of(401, 403);

    private static final int MAX_PAGE_SIZE = 32 << 20;
    private static final int MAX_PAGES = 100;

    public static HuggingFace ofUser() {
        var token = Places.variable("HF_TOKEN").map(String::strip);
        if (token.isPresent() && !TOKEN.matcher(token.orElseThrow()).matches()) {
            throw new BadInput("HF_TOKEN has a space or a character that no token has", "set it to the token alone");
        }
        return new HuggingFace(
                Http.address(Places.variable("HF_ENDPOINT")
                        .orElse("https://huggingface.co")
                        .replaceFirst("/*$", "/")),
                token.or(() -> savedToken(Places::variable, Places.userHome())));
    }

    /** The token that `hf auth login` saved, read from where the hub's own client looks for it. */
    static Optional<String> savedToken(Function<String, Optional<String>> variable, Path home) {
        if (variable.apply("HF_HUB_DISABLE_IMPLICIT_TOKEN").orElse("").matches("(?i)1|on|yes|true")) {
            return Optional.empty();
        }
        var file = variable.apply("HF_TOKEN_PATH")
                .or(() -> variable.apply("HF_HOME").map(folder -> folder + "/token"))
                .or(() -> variable.apply("XDG_CACHE_HOME").map(folder -> folder + "/huggingface/token"))
                .orElse("~/.cache/huggingface/token");
        try {
            return Optional.of(Files.readString(file.startsWith("~/") ? home.resolve(file.substring(2)) : Path.of(file))
                            .strip())
                    .filter(TOKEN.asMatchPredicate());
        } catch (IOException _) {
            // Public models need none.
            return Optional.empty();
        }
    }

    /** A gated repository lists its files for anyone, and refuses only their bytes. */
    BadInput explain(String source, BadInput failure) {
        boolean onHub = source.startsWith("hf:") || Http.sameOrigin(Http.address(source), endpoint);
        if (!(onHub
                && failure.getCause() instanceof HttpFault.Refused refused
                && NO_ACCESS.contains(refused.status()))) {
            return failure;
        }
        return new BadInput(
                failure.problem(),
                "if the repository is gated, accept its terms on its page at the hub, and "
                        + (token.isPresent()
                                ? "check that your token is valid and may read it"
                                : "then set HF_TOKEN or run `hf auth login`"),
                failure);
    }

    /** The files of the repository that a file's address is in. None for another host, or for an earlier commit. */
    Map<String, Model.Part> filesBeside(URI address) throws IOException {
        var file = NEWEST_FILE.matcher(endpoint.relativize(address).getRawPath());
        try {
            return Http.sameOrigin(address, endpoint) && file.matches() ? files(file.group(1)) : Map.of();
        } catch (BadInput | Failed _) {
            // A mirror may serve the files without the API that lists them.
            return Map.of();
        }
    }

    Map<String, String> headersFor(URI address) {
        return token.filter(_ -> Http.sameOrigin(address, endpoint))
                .map(secret -> Map.of("Authorization", "Bearer " + secret))
                .orElse(Map.of());
    }

    /** Turns the address of a file's web page, which people often copy, into its download address. */
    URI fileAddress(URI address) {
        return Http.sameOrigin(address, endpoint)
                ? URI.create(address.toString().replaceFirst("/blob/", "/resolve/"))
                : address;
    }

    /** The size of the file at any web address, and its hash if that is a hub's. */
    Model.Part describe(URI address) throws IOException {
        // Only a HEAD is sure to return the hub's headers. Other servers often refuse HEAD, as signed addresses do.
        boolean onHub = Http.sameOrigin(address, endpoint);
        return Http.asking(onHub ? "HEAD" : "GET", address, headersFor(address), response -> {
            var linked = response.hops().flatMap(hop -> Stream.ofNullable(hop.header("X-Linked-ETag")));
            // The ETag of the storage behind a redirect can look like a SHA-256 and be another hash.
            var own = response.hops()
                    .filter(hop -> onHub && Http.sameOrigin(hop.request().url().uri(), endpoint))
                    .flatMap(hop -> Stream.ofNullable(hop.header("ETag")));
            return new Model.Part(
                    ModelNames.ofFile(address.getPath()),
                    response.requireLength(),
                    Stream.concat(linked, own).findFirst().flatMap(tag -> Sha256.parse(tag.replace("\"", ""))),
                    address);
        });
    }

    /** The files of OWNER/REPO:QUANT at the repository's present commit. */
    ModelSources.Found find(String reference) throws IOException {
        var parsed = parse(reference);
        var repository = parsed.group(1);
        var files = files(repository);
        var parts = new ArrayList<Model.Part>();
        var chosen = new GgufListing(files.keySet()).choose(repository, parsed.group(2));
        for (var path : ModelNames.allParts(chosen)) {
            var file = files.get(path);
            if (file == null) {
                throw new Failed(
                        "%s lacks the part %s".formatted(repository, path),
                        "its upload may not be finished; try another QUANT");
            }
            parts.add(file);
        }
        return new ModelSources.Found(parts, headersFor(endpoint), chosen, files);
    }

    /** Every whole model in the repository of OWNER/REPO[:QUANT], smallest first. */
    public List<Quantisation> quantisations(String reference) throws IOException {
        var repository = parse(reference).group(1);
        var files = files(repository);
        return new GgufListing(files.keySet())
                .requireModels(repository).stream()
                        .filter(path -> files.keySet().containsAll(ModelNames.allParts(path)))
                        .map(path -> new Quantisation(
                                ModelNames.ofModel(ModelNames.ofFile(path)),
                                "hf:%s:%s".formatted(repository, path),
                                ModelNames.allParts(path).stream()
                                        .mapToLong(part ->
                                                requireNonNull(files.get(part)).size())
                                        .sum()))
                        .sorted(Comparator.comparingLong(Quantisation::size))
                        .toList();
    }

    private static MatchResult parse(String reference) {
        var parsed = REFERENCE.matcher(reference);
        if (!parsed.matches()) {
            throw new BadInput(
                    "hf:%s does not name a model".formatted(reference),
                    "write hf:OWNER/REPO:QUANT, such as hf:OWNER/REPO:Q4_K_M");
        }
        return parsed;
    }

    /**
     * A repository's files by path. It uses the tree API, since caches of the hub omit sizes and hashes from the
     * model's own record.
     */
    SortedMap<String, Model.Part> files(String repository) throws IOException {
        var api = "api/models/" + repository;
        var commit = page(endpoint.resolve(api)).json().path("sha").asString("");
        if (!commit.matches("\\p{XDigit}{40,64}")) {
            throw notAHub();
        }
        var files = new TreeMap<String, Model.Part>();
        var next = Optional.of(endpoint.resolve(api + "/tree/" + commit + "?recursive=true"));
        for (int pages = 0; next.isPresent(); pages++) {
            if (pages == MAX_PAGES) {
                throw new Failed(repository + " has too many files to list", "give the address of the model's file");
            }
            var page = page(next.orElseThrow());
            for (var entry : page.json()) {
                if (entry.path("type").asString("").equals("file")) {
                    files.put(entry.path("path").asString(""), part(repository + "/resolve/" + commit + "/", entry));
                }
            }
            next = page.next();
        }
        return files;
    }

    /** Only a file in large-file storage has a SHA-256. The entry's own oid is git's hash. */
    private Model.Part part(String folder, JsonNode entry) {
        var path = entry.path("path").asString("");
        var encoded = URLEncoder.encode(path, UTF_8).replace("+", "%20").replace("%2F", "/");
        return new Model.Part(
                ModelNames.ofFile(path),
                entry.path("size").longValueOpt().orElseThrow(this::notAHub),
                Sha256.parse(entry.at("/lfs/oid").asString("")),
                endpoint.resolve(folder + encoded));
    }

    private record Page(JsonNode json, Optional<URI> next) {}

    private Page page(URI address) throws IOException {
        try {
            return Http.reading(
                    address,
                    headersFor(address),
                    response -> new Page(
                            Json.MAPPER.readTree(response.body().readNBytes(MAX_PAGE_SIZE)), response.nextPage()));
        } catch (BadInput e) {
            throw e.getCause() instanceof HttpFault
                    ? new BadInput(
                            e.problem(),
                            "check OWNER/REPO; for a private model, set HF_TOKEN or run `hf auth login`",
                            e)
                    : e;
        } catch (JacksonException _) {
            throw notAHub();
        }
    }

    private Failed notAHub() {
        return new Failed(Http.shown(endpoint) + " does not answer as Hugging Face does", "check HF_ENDPOINT");
    }
}
