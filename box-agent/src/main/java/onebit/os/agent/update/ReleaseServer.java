package onebit.os.agent.update;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import okhttp3.Credentials;
import okhttp3.HttpUrl;
import onebit.os.base.Download;
import onebit.os.base.Failed;
import onebit.os.base.Http;
import onebit.os.base.HttpFault;
import onebit.os.base.Malformed;
import onebit.os.base.Retries;
import onebit.os.base.Sha256;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import org.apache.commons.lang3.StringUtils;

/** The server that holds an image's channels. Its login goes to its own origin and to no other. */
final class ReleaseServer {
    private final HttpUrl base;
    private final Optional<String> login;
    private final Keyring keyring;

    /** {@code login} is USER:PASSWORD. */
    ReleaseServer(String url, Optional<String> login, Keyring keyring) {
        this.base = HttpUrl.get(asFolder(url));
        this.login = login;
        this.keyring = keyring;
    }

    Channel channel(String name, ReleaseName image) throws IOException {
        Retries.SHARED.forgetFaults();
        return keyring.channel(
                small(file(base, image.channelFile(name)), "the channel '%s'".formatted(name)), name, image);
    }

    /** Reads the channel with no retries, for a caller who cannot wait for a server that is down. */
    Channel channelAtOnce(String name, ReleaseName image) throws IOException {
        return keyring.channel(readOnce(file(base, image.channelFile(name))), name, image);
    }

    Folder folderOf(Channel channel) throws IOException {
        var url = base.resolve(asFolder(channel.url()));
        if (url == null) {
            throw new Malformed(channel.fileName() + " gives no http or https address for its release");
        }
        return new Folder(url, channel.release());
    }

    /** One release's files. */
    final class Folder {
        private final HttpUrl url;
        private final ReleaseName release;

        private Folder(HttpUrl url, ReleaseName release) {
            this.url = url;
            this.release = release;
        }

        Checksums checksums() throws IOException {
            var what = "version " + release.version();
            return keyring.checksums(
                    small(file(url, Checksums.NAME), what), small(file(url, Checksums.SIGNATURE), what), release);
        }

        /** Reads a small file, with no retries. */
        byte[] read(String name) throws IOException {
            return readOnce(file(url, name));
        }

        /** Asks for the size with HEAD, since the checksums list none. Not every server gives one, or answers HEAD. */
        Download download(String name, Sha256 sha256) throws IOException {
            var file = file(url, name);
            long size = Download.UNKNOWN_SIZE;
            try (var response = Http.once("HEAD", file.uri(), headersFor(file))) {
                size = response.requireLength();
            } catch (HttpFault _) {
                // The download itself reports a fault that lasts.
            }
            return new Download(name, size, sha256, List.of(file.uri()), headersFor(file));
        }
    }

    private byte[] small(HttpUrl file, String what) throws IOException {
        try {
            return Retries.SHARED.call(file.uri(), () -> readOnce(file));
        } catch (HttpFault.Refused e) {
            var answer = "%s answers %s".formatted(Http.shown(file.uri()), e.why());
            throw switch (e.status()) {
                case 404, 410 ->
                    new Failed(
                            "the release server does not have %s: %s".formatted(what, answer),
                            "publish it there, or check `channel` under [update] in box.toml");
                case 401, 403 ->
                    new Failed(
                            "the release server %s: %s"
                                    .formatted(
                                            headersFor(file).isEmpty()
                                                    ? "requires a login, or does not have " + what
                                                    : "refuses the box's login",
                                            answer),
                            "give the box the right login under [update] in box.toml");
                default -> new Failed("cannot get %s: %s".formatted(what, answer), "check the release server");
            };
        } catch (HttpFault e) {
            throw e.asFailure(file.uri());
        }
    }

    private byte[] readOnce(HttpUrl file) throws IOException {
        try (var response = Http.once("GET", file.uri(), headersFor(file))) {
            return response.body().readNBytes(Keyring.MAX_SIGNED_SIZE);
        }
    }

    private Map<String, String> headersFor(HttpUrl file) {
        return login.filter(_ -> file.scheme().equals(base.scheme())
                        && file.host().equals(base.host())
                        && file.port() == base.port())
                .map(text -> Map.of(
                        "Authorization",
                        Credentials.basic(
                                StringUtils.substringBefore(text, ':'), StringUtils.substringAfter(text, ':'), UTF_8)))
                .orElse(Map.of());
    }

    private static HttpUrl file(HttpUrl folder, String name) {
        return folder.newBuilder().addPathSegment(name).build();
    }

    private static String asFolder(String url) {
        return url.isEmpty() || url.endsWith("/") ? url : url + "/";
    }
}
