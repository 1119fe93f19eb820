package onebit.os.release;

import java.io.IOException;
import java.io.InputStream;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.Versions;
import onebit.os.image.Keys;

/** A place where releases and channel files are published. */
public interface Target {
    /** Those that are published whole, of any image. */
    List<ReleaseName> releases() throws IOException;

    /** Refuses, before anything is built, a place that could take no release. */
    void requireUsable() throws IOException;

    /** Refuses, before any upload, a release that this place cannot hold. */
    default void requireFits(SignedRelease release) throws IOException {}

    /** The release appears whole or not at all, and never twice. */
    void add(SignedRelease release) throws IOException;

    InputStream open(ReleaseName release, String file) throws IOException;

    /** For a channel file: the address of the release's files, with a final slash. */
    String urlOf(ReleaseName release) throws IOException;

    /** What a channel of this image name and engine points at now. */
    Optional<Channel> channel(ReleaseName image, String name) throws IOException;

    void point(Channel channel, Keys keys) throws IOException;

    void remove(ReleaseName release) throws IOException;

    /** Removes what publishing of this image left behind when it was cut short. */
    void removeUnfinished(ReleaseName image) throws IOException;

    /** The releases of one image name and engine, newest first. */
    default List<ReleaseName> releasesOf(ReleaseName image) throws IOException {
        return releases().stream()
                .filter(image::isSameImage)
                .sorted(Comparator.comparing(ReleaseName::version, Versions.ORDER.reversed()))
                .toList();
    }

    /** The release that a channel names, unless it was withdrawn. */
    default Optional<ReleaseName> current(ReleaseName image, String channel) throws IOException {
        return channel(image, channel).map(Channel::release).filter(releasesOf(image)::contains);
    }

    /** The channel file that would name this release. */
    default Channel channelFor(ReleaseName release, String name, String waiver) throws IOException {
        return new Channel(name, release, urlOf(release), waiver).replacing(channel(release, name));
    }

    default byte[] read(ReleaseName release, String file) throws IOException {
        try (var in = open(release, file)) {
            return in.readAllBytes();
        }
    }

    /** The guard knows a refusal by its first words. */
    static BadInput refusal(String why, String fix) {
        return new BadInput("publish refused: " + why, fix);
    }
}
