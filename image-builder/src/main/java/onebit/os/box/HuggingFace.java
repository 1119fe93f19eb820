package onebit.os.box;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Http;
import onebit.os.base.Json;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.tree.TreePath;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Hugging Face's hub, or the one that HF_ENDPOINT names. The token goes to that host alone. */
record HuggingFace(URI endpoint, Optional<String> token) {
    private static final Pattern REFERENCE = Pattern.compile("([\\w.-]+/[\\w.-]+)(?::([\\w.-]+))?");

    /** GGUF files that go with a model and are none: projectors, importance matrices, and heads that draft tokens. */
    private static final Pattern COMPANION =
            Pattern.compile("(?i)mmproj|^imatrix|[.]imatrix[.]|^(mtp|eagle3|dflash|dspark)-");

    private static final int MAX_LISTING_SIZE = 32 << 20;

    static HuggingFace ofUser() {
        var token = Places.variable("HF_TOKEN").map(String::strip);
        if (token.isPresent() && !token.orElseThrow().matches("[!-~]+")) {
            throw new BadInput("HF_TOKEN has a space or a character that no token has", "set it to the token alone");
        }
        return new HuggingFace(
                Http.address(Places.variable("HF_ENDPOINT")
                        .orElse("https://huggingface.co")
                        .replaceFirst("/*$", "/")),
                token);
    }

    Map<String, String> headersFor(URI address) {
        return token.filter(_ -> Http.sameOrigin(address, endpoint))
                .map(secret -> Map.of("Authorization", "Bearer " + secret))
                .orElse(Map.of());
    }

    /** People copy the address of the page about a file. */
    URI fileAddress(URI address) {
        return Http.sameOrigin(address, endpoint)
                ? URI.create(address.toString().replaceFirst("/blob/", "/resolve/"))
                : address;
    }

    /** The files of OWNER/REPO:QUANT at the repository's present commit. */
    ModelSources.Found find(String reference) throws IOException {
        var parsed = REFERENCE.matcher(reference);
        if (!parsed.matches()) {
            throw new BadInput(
                    "hf:%s does not name a model".formatted(reference),
                    "write hf:OWNER/REPO:QUANT, such as hf:OWNER/REPO:Q4_K_M");
        }
        var repository = parsed.group(1);
        var listing = listing(repository);
        var files = new TreeMap<String, JsonNode>();
        listing.path("siblings")
                .forEach(file -> files.put(file.path("rfilename").asString(""), file));
        var parts = new ArrayList<Model.Part>();
        for (var path : ModelSources.allParts(choose(files.keySet(), repository, parsed.group(2)))) {
            var file = files.get(path);
            if (file == null) {
                throw new Failed(
                        "%s lacks the part %s".formatted(repository, path),
                        "its upload may not be finished; try another QUANT");
            }
            var encoded = URLEncoder.encode(listing.path("sha").asString("main") + "/" + path, UTF_8)
                    .replace("+", "%20")
                    .replace("%2F", "/");
            parts.add(new Model.Part(
                    ModelSources.nameOnBox(path),
                    file.path("size").asLong(0),
                    Sha256.parse(file.at("/lfs/sha256").asString("")),
                    endpoint.resolve(repository + "/resolve/" + encoded)));
        }
        return new ModelSources.Found(parts, headersFor(endpoint));
    }

    private JsonNode listing(String repository) throws IOException {
        try {
            return Json.MAPPER.readTree(Http.small(
                    endpoint.resolve("api/models/" + repository + "?blobs=true"),
                    MAX_LISTING_SIZE,
                    headersFor(endpoint)));
        } catch (BadInput e) {
            throw new BadInput(e.problem(), "check OWNER/REPO; for a private or gated model, set HF_TOKEN", e);
        } catch (JacksonException e) {
            throw new Failed(endpoint + " does not answer as Hugging Face does", "check HF_ENDPOINT", e);
        }
    }

    private static String choose(Set<String> files, String repository, @Nullable String quant) {
        var models = files.stream()
                .filter(path -> path.toLowerCase(Locale.ROOT).endsWith(".gguf")
                        && !COMPANION.matcher(TreePath.name(path)).find())
                .map(path -> ModelSources.allParts(path).getFirst())
                .distinct()
                .toList();
        var ending = "(?i)(.*[-._/])?" + (quant == null ? ".*" : Pattern.quote(quant)) + "(-\\d{5}-of-\\d{5})?\\.gguf";
        // One file's whole name can be the end of another's.
        var whole = models.stream()
                .filter(path -> path.equalsIgnoreCase(quant + ".gguf"))
                .toList();
        var matches = whole.isEmpty()
                ? models.stream().filter(path -> path.matches(ending)).toList()
                : whole;
        if (matches.size() != 1) {
            throw new BadInput(
                    "%s has %s for %s:%s"
                            .formatted(
                                    repository,
                                    Text.count(matches.size(), "GGUF model"),
                                    Objects.toString(quant, "no QUANT"),
                                    Text.quote(matches.isEmpty() ? models : matches)),
                    "after the colon, give enough of the end of one file's name, without .gguf");
        }
        return matches.getFirst();
    }
}
