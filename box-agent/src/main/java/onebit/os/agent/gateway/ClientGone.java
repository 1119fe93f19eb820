package onebit.os.agent.gateway;

import java.io.IOException;

/** The client has closed its connection, so nobody waits for the answer. */
final class ClientGone extends IOException {}
