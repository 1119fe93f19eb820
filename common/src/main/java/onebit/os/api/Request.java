package onebit.os.api;

/**
 * What a client can ask of a box. Each request is a record with a {@link Call} annotation, whose constructor refuses
 * bad input. A field that is added later must be an {@code Optional}, so that older clients can leave it out.
 *
 * @param <R> what it returns
 */
public sealed interface Request<R>
        permits BootRequest,
                InstallRequest,
                JobRequest,
                KeyRequest,
                ModelRequest,
                SettingsRequest,
                StatusRequest,
                SystemRequest,
                UpdateRequest,
                UsageRequest {
    /** Whether the gateway may ask this for the box's page. Other requests need root, and therefore SSH. */
    default boolean allowedFromPage() {
        return false;
    }
}
