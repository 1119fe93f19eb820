package onebit.os.release.github;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.base.Failed;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.image.Keys;
import onebit.os.release.SignedRelease;
import onebit.os.release.Target;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.databind.JsonNode;

/** A repository's releases, each tagged with its full name, and a branch for the channel files. */
public final class GitHubReleases implements Target {
    /** An asset must be smaller. */
    private static final long ASSET_LIMIT = 2L << 30;

    private static final int MAX_NOTES = 100_000;
    private static final int UPLOAD_TRIES = 3;

    private final GitHubApi api;
    private final String repository;
    private final String branch;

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

    /** A repository with no commit takes a draft and its assets, and refuses only the last step. */
    @Override
    public void requireUsable() throws IOException {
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
        // A draft from a run that was cut short may hold the files of another cut.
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
        // An edit that does not repeat the tag can take it off a draft.
        api.call(
                "PATCH",
                pathOf(draft),
                Map.of("tag_name", release.name().toString(), "draft", false, "body", notes(release)));
    }

    private JsonNode draftFor(SignedRelease release) throws IOException {
        var tag = release.name().toString();
        var left = find(release.name());
        return left.isPresent()
                ? left.orElseThrow()
                : api.call("POST", "/releases", Map.of("tag_name", tag, "name", tag, "draft", true));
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
                        "publish again; the release is still a draft");
            }
            try {
                api.upload(draft, file);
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

    @Override
    public InputStream open(ReleaseName release, String file) throws IOException {
        return api.download(pathOfAsset(asset(require(release), file)
                .orElseThrow(() ->
                        Target.refusal("%s at %s lacks %s".formatted(release, this, file), "make a new release"))));
    }

    @Override
    public String urlOf(ReleaseName release) throws IOException {
        return require(release).path("html_url").asString().replace("/releases/tag/", "/releases/download/") + "/";
    }

    @Override
    public Optional<Channel> channel(ReleaseName image, String name) throws IOException {
        var file = inBranch(image.channelFile(name));
        if (file.isEmpty()) {
            return Optional.empty();
        }
        var bytes = Base64.getMimeDecoder()
                .decode(file.orElseThrow().path("content").asString());
        return Optional.of(Channel.parse(new String(bytes, UTF_8)));
    }

    @Override
    public void point(Channel channel, Keys keys) throws IOException {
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
        inBranch(channel.fileName())
                .ifPresent(old -> body.put("sha", old.path("sha").asString()));
        api.call("PUT", "/contents/" + channel.fileName(), body);
    }

    @Override
    public void remove(ReleaseName release) throws IOException {
        api.delete(pathOf(require(release)));
        if (api.find("/git/ref/tags/" + release).isPresent()) {
            api.delete("/git/refs/tags/" + release);
        }
    }

    @Override
    public void removeUnfinished(ReleaseName image) throws IOException {
        for (var release : api.list("/releases")) {
            if (isDraft(release) && nameOf(release).filter(image::isSameImage).isPresent()) {
                api.delete(pathOf(release));
            }
        }
    }

    private Optional<JsonNode> inBranch(String file) throws IOException {
        return api.find("/contents/" + file + "?ref=" + branch);
    }

    /** From the list, since a draft cannot be asked for by its tag. */
    private Optional<JsonNode> find(ReleaseName name) throws IOException {
        return api.list("/releases").stream()
                .filter(release -> nameOf(release).equals(Optional.of(name)))
                .min(Comparator.comparing(GitHubReleases::isDraft));
    }

    private JsonNode require(ReleaseName name) throws IOException {
        return find(name)
                .orElseThrow(() -> new Failed("%s has no release %s".formatted(this, name), "publish it again"));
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
