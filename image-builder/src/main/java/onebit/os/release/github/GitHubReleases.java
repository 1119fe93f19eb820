package onebit.os.release.github;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import onebit.os.base.Cause;
import onebit.os.base.Http;
import onebit.os.base.HttpFault;
import onebit.os.base.Lazy;
import onebit.os.base.Malformed;
import onebit.os.base.Progress;
import onebit.os.base.Retries;
import onebit.os.base.Sha256;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.keys.SigningKeys;
import onebit.os.release.SignedRelease;
import onebit.os.release.Target;
import org.apache.commons.lang3.StringUtils;
import org.eclipse.jgit.lib.Repository;
import tools.jackson.databind.JsonNode;

/** A repository's releases, each tagged with its full name, and a branch for the channel files. */
public final class GitHubReleases implements Target {
    /** An asset must be smaller. */
    private static final long ASSET_LIMIT = 2L << 30;

    private static final int MAX_NOTES = 100_000;
    private static final int UPLOAD_TRIES = 3;

    private static final int READ_TRIES = 4;

    private final GitHubApi api;
    private final String repository;
    private final String branch;
    private final Lazy<JsonNode> about = new Lazy<>(this::readAbout);
    private final Set<ReleaseName> justAdded = new HashSet<>();

    /** {@code repository} is OWNER/NAME. */
    public GitHubReleases(URI api, String repository, String branch, String token) {
        this.api = new GitHubApi(URI.create(StringUtils.stripEnd(api.toString(), "/") + "/repos/" + repository), token);
        this.repository = repository;
        this.branch = branch;
    }

    @Override
    public List<ReleaseName> releases() throws IOException {
        return api.list("/releases").stream()
                .filter(release -> !isDraft(release))
                .flatMap(release -> nameOf(release).stream())
                .toList();
    }

    @Override
    public boolean has(ReleaseName release) throws IOException {
        return justAdded.contains(release) || published(release).isPresent();
    }

    /** GitHub has no lock. A channel is changed only if it is still as it was read. */
    @Override
    public Closeable lock() {
        return () -> {};
    }

    @Override
    public void requireUsable(ReleaseName release) throws IOException {
        if (!Repository.isValidRefName("refs/tags/" + release)) {
            throw Target.refusal(
                    "GitHub needs a tag for each release, and %s cannot be one".formatted(release),
                    "use a version without '~' or '..'");
        }
        if (about.get().path("private").asBoolean(false)) {
            throw Target.refusal(
                    this + " is private, and boxes send no token",
                    "publish to a public repository, or to a folder behind a login");
        }
        // A repository with no commit takes a draft and its assets, and refuses only the last step.
        if (api.list("/branches").isEmpty()) {
            throw Target.refusal(this + " has no commit for a release's tag", "add one, such as a README");
        }
    }

    @Override
    public void requireFits(SignedRelease release) throws IOException {
        for (var file : release.files()) {
            if (Files.size(file) >= ASSET_LIMIT) {
                throw Target.refusal(
                        "%s is %s, and GitHub takes only files under 2 GiB"
                                .formatted(file.getFileName(), Text.size(Files.size(file))),
                        "make the image smaller, or publish it to a folder; nothing was uploaded");
            }
        }
    }

    @Override
    public void add(SignedRelease release) throws IOException {
        var draft = draftFor(release);
        // A draft left by an interrupted run may hold files that this release does not have.
        var names = release.files().stream()
                .map(file -> String.valueOf(file.getFileName()))
                .toList();
        for (var asset : assets(draft)) {
            if (!names.contains(asset.path("name").asString())) {
                api.delete(pathOfAsset(asset));
            }
        }
        for (var file : release.files()) {
            upload(draft, file);
        }
        // An edit that omits tag_name can remove the draft's tag.
        api.call(
                "PATCH",
                pathOf(draft),
                Map.of("tag_name", release.name().toString(), "draft", false, "body", notes(release)));
        justAdded.add(release.name());
    }

    private JsonNode draftFor(SignedRelease release) throws IOException {
        var tag = release.name().toString();
        var left = drafts(release.name()::equals);
        return left.isEmpty()
                ? api.call("POST", "/releases", Map.of("tag_name", tag, "name", tag, "draft", true))
                : left.getFirst();
    }

    /** A draft cannot be asked for by its tag, and the list may still show a published release as one. */
    private List<JsonNode> drafts(Predicate<ReleaseName> wanted) throws IOException {
        var drafts = new ArrayList<JsonNode>();
        for (var listed : api.list("/releases")) {
            if (isDraft(listed) && nameOf(listed).filter(wanted).isPresent()) {
                api.find(pathOf(listed)).filter(GitHubReleases::isDraft).ifPresent(drafts::add);
            }
        }
        return drafts;
    }

    private static String notes(SignedRelease release) throws IOException {
        return StringUtils.abbreviate(
                Files.readString(release.folder().resolve(release.name().file(ReleaseName.NOTES))), MAX_NOTES);
    }

    /** A failed upload can leave an asset in the state "starter", which blocks its name until it is deleted. */
    private void upload(JsonNode draft, Path file) throws IOException {
        var hash = Sha256.of(file);
        for (int attempt = 0; ; attempt++) {
            var present = asset(draft, String.valueOf(file.getFileName()));
            if (present.isPresent()) {
                if (isWhole(present.orElseThrow(), hash)) {
                    return;
                }
                api.delete(pathOfAsset(present.orElseThrow()));
            }
            if (attempt == UPLOAD_TRIES) {
                throw new TryLater(
                                "cannot reach GitHub with %s: no upload arrived whole".formatted(file.getFileName()),
                                "publish again; the release is still a draft")
                        .causedBy(Cause.NETWORK);
            }
            try {
                if (isWhole(api.upload(draft, file), hash)) {
                    return;
                }
            } catch (TryLater e) {
                Progress.step(e.problem());
            }
        }
    }

    private boolean isWhole(JsonNode asset, Sha256 hash) throws IOException {
        if (!asset.path("state").asString("").equals("uploaded")) {
            return false;
        }
        var digest = asset.path("digest").asString("");
        if (digest.startsWith("sha256:")) {
            return digest.equals("sha256:" + hash);
        }
        try (var in = api.download(pathOfAsset(asset))) {
            return Sha256.of(in).equals(hash);
        }
    }

    /** From the public address, with no token. A new release can take a moment to show there. */
    @Override
    public InputStream open(ReleaseName release, String file) throws IOException {
        var address = URI.create(urlOf(release) + file);
        for (int attempt = 1; ; attempt++) {
            try {
                return Retries.SHARED.call(
                        address, () -> Http.once("GET", address, Map.of()).body());
            } catch (HttpFault e) {
                if (!(e instanceof HttpFault.Refused refused) || refused.status() != 404) {
                    throw e.asFailure(address);
                }
                if (!justAdded.contains(release)) {
                    throw new NoSuchFileException(address.toString());
                }
                if (attempt == READ_TRIES) {
                    throw new TryLater(
                            "%s is uploaded, but its public address does not give it: %s".formatted(file, address),
                            "publish again; the channel has not moved");
                }
                Task.sleep(Duration.ofSeconds(attempt - 1));
            }
        }
    }

    /** Built from the repository's address, since the release's own has "untagged" in it until GitHub catches up. */
    @Override
    public String urlOf(ReleaseName release) throws IOException {
        return "%s/releases/download/%s/".formatted(about.get().path("html_url").asString(), release);
    }

    @Override
    public List<String> fileNames() throws IOException {
        return inBranch("").stream()
                .flatMap(JsonNode::valueStream)
                .map(file -> file.path("name").asString())
                .toList();
    }

    @Override
    public Optional<Channel> channel(ReleaseName image, String name) throws IOException {
        return channelIn(inBranch(image.channelFile(name)));
    }

    private static Optional<Channel> channelIn(Optional<JsonNode> file) throws Malformed {
        if (file.isEmpty()) {
            return Optional.empty();
        }
        var bytes = Base64.getMimeDecoder()
                .decode(file.orElseThrow().path("content").asString());
        return Optional.of(Channel.parse(new String(bytes, UTF_8)));
    }

    @Override
    public void replace(Optional<Channel> expected, Channel channel, SigningKeys keys) throws IOException {
        var present = inBranch(channel.fileName());
        if (!channelIn(present).equals(expected)) {
            throw new TryLater(
                    "someone else has changed %s at %s meanwhile".formatted(channel.fileName(), this), "publish again");
        }
        var text = channel.signedBy(keys.releaseKey());
        var message = (channel.release().version().isEmpty()
                        ? "Empty " + channel.fileName()
                        : "Point %s at %s"
                                .formatted(channel.fileName(), channel.release().version()))
                + (channel.withdrawn().isEmpty() ? "" : "\n\nWithdrawn: " + String.join(" ", channel.withdrawn()));
        if (api.find("/git/ref/heads/" + branch).isEmpty()) {
            var entry = Map.of("path", channel.fileName(), "mode", "100644", "type", "blob", "content", text);
            var tree = api.call("POST", "/git/trees", Map.of("tree", List.of(entry)));
            var commit = api.call("POST", "/git/commits", Map.of("message", message, "tree", tree.path("sha")));
            api.call("POST", "/git/refs", Map.of("ref", "refs/heads/" + branch, "sha", commit.path("sha")));
            return;
        }
        var body = new HashMap<>(Map.of(
                "message",
                message,
                "branch",
                branch,
                "content",
                Base64.getEncoder().encodeToString(text.getBytes(UTF_8))));
        // GitHub refuses the change unless this is still the file's hash.
        present.ifPresent(old -> body.put("sha", old.path("sha").asString()));
        api.call("PUT", "/contents/" + channel.fileName(), body);
    }

    @Override
    public void remove(ReleaseName release) throws IOException {
        var found = published(release);
        if (found.isPresent()) {
            api.delete(pathOf(found.orElseThrow()));
        }
        justAdded.remove(release);
        if (api.find("/git/ref/tags/" + release).isPresent()) {
            api.delete("/git/refs/tags/" + release);
        }
    }

    @Override
    public void removeUnfinished(ReleaseName image) throws IOException {
        for (var draft : drafts(image::isSameImage)) {
            api.delete(pathOf(draft));
        }
    }

    private Optional<JsonNode> inBranch(String file) throws IOException {
        return api.find("/contents/" + file + "?ref=" + branch);
    }

    private Optional<JsonNode> published(ReleaseName name) throws IOException {
        return api.find("/releases/tags/" + name);
    }

    private JsonNode readAbout() throws IOException {
        return api.find("")
                .orElseThrow(() -> Target.refusal(
                        "there is no repository " + repository, "check its name, and that the token may read it"));
    }

    /** The release's own record leaves out assets whose upload failed. */
    private List<JsonNode> assets(JsonNode release) throws IOException {
        return api.list(pathOf(release) + "/assets");
    }

    private Optional<JsonNode> asset(JsonNode release, String name) throws IOException {
        return assets(release).stream()
                .filter(asset -> asset.path("name").asString().equals(name))
                .findFirst();
    }

    private static Optional<ReleaseName> nameOf(JsonNode release) {
        return ReleaseName.parse(release.path("tag_name").asString(""));
    }

    private static boolean isDraft(JsonNode release) {
        return release.path("draft").asBoolean();
    }

    private static String pathOf(JsonNode release) {
        return "/releases/" + release.path("id").asLong();
    }

    private static String pathOfAsset(JsonNode asset) {
        return "/releases/assets/" + asset.path("id").asLong();
    }

    @Override
    public String toString() {
        return "GitHub's " + repository;
    }
}
