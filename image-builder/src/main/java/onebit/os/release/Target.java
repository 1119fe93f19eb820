package onebit.os.release;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Cause;
import onebit.os.base.Failure;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.keys.SigningKeys;

/** A place where releases and channel files are kept. Only {@link Publishing} changes one. */
public interface Target {
    /** The completely published releases of all images. The list may lag behind a recent change. */
    List<ReleaseName> releases() throws IOException;

    /** Whether the release is completely published. */
    boolean has(ReleaseName release) throws IOException;

    /** Refuses, before anything is built, a place that could not take a release of this name. */
    void requireUsable(ReleaseName release) throws IOException;

    /** Refuses, before any upload, a release that this place cannot hold. */
    default void requireFits(SignedRelease release) throws IOException {}

    /** Locks out other publishers, if this kind of target supports locking. */
    Closeable lock() throws IOException;

    /** The release appears whole or not at all, and never twice. */
    void add(SignedRelease release) throws IOException;

    /** Reads as a box would. A file that is not there is a {@link NoSuchFileException}. */
    InputStream open(ReleaseName release, String file) throws IOException;

    /** For a channel file: the address of the release's files, with a final slash. */
    String urlOf(ReleaseName release) throws IOException;

    /** The names of the files in the place that holds the channel files. */
    List<String> fileNames() throws IOException;

    /** What a channel of this image name and engine points at now. */
    Optional<Channel> channel(ReleaseName image, String name) throws IOException;

    /** Fails if the channel is no longer {@code expected}. */
    void replace(Optional<Channel> expected, Channel channel, SigningKeys keys) throws IOException;

    void remove(ReleaseName release) throws IOException;

    /** Removes what publishing of this image left behind when it was cut short. */
    void removeUnfinished(ReleaseName image) throws IOException;

    /** The releases of one image name and engine, newest first. */
    default List<ReleaseName> releasesOf(ReleaseName image) throws IOException {
        return releases().stream()
                .filter(image::isSameImage)
                .sorted(ReleaseName.NEWEST_FIRST)
                .toList();
    }

    default List<Channel> channels(ReleaseName image) throws IOException {
        var channels = new ArrayList<Channel>();
        for (var name : fileNames().stream()
                .flatMap(file -> image.channelIn(file).stream())
                .toList()) {
            // A copy of a channel's file under another name is no channel.
            channel(image, name)
                    .filter(channel -> channel.channel().equals(name))
                    .ifPresent(channels::add);
        }
        return channels;
    }

    /** The release that a channel names, unless it was withdrawn. */
    default Optional<ReleaseName> current(ReleaseName image, String channel) throws IOException {
        var release = channel(image, channel)
                .map(Channel::release)
                .filter(one -> !one.version().isEmpty());
        return release.isPresent() && has(release.orElseThrow()) ? release : Optional.empty();
    }

    default byte[] read(ReleaseName release, String file) throws IOException {
        try (var in = open(release, file)) {
            return in.readAllBytes();
        }
    }

    /** Does not verify the signature, which may be from a key that has since been retired. */
    default Checksums checksums(ReleaseName release) throws IOException {
        return Checksums.parse(new String(read(release, Checksums.NAME), UTF_8));
    }

    static Failure refusal(String why, String fix) {
        return new BadInput("publish refused: " + why, fix).causedBy(Cause.PUBLISH_REFUSED);
    }
}
