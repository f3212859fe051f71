package alert

import (
	"context"
	"crypto/tls"
	"errors"
	"net"

	"github.com/wneessen/go-mail"

	"redoubt/internal/config"
)

type mailer config.Mail

func (s mailer) send(ctx context.Context, m *message) error {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(letter.From(s.From), letter.To(s.To...)); err != nil {
		return err
	}
	letter.Subject(m.Subject)
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetBodyString(mail.TypeTextPlain, m.Text+"\n")

	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := mail.NewClient(s.Server.Host, s.options(ctx)...)
	if err != nil {
		return err
	}
	if err := client.DialWithContext(ctx); err != nil {
		return err
	}
	defer client.Close() //nolint:errcheck // the mail has been taken, or not
	return client.Send(letter)
}

// options tie the connection to ctx, which the library heeds only while it dials.
func (s mailer) options(ctx context.Context) []mail.Option {
	secure := &tls.Config{ServerName: s.Server.Host}
	policy, dial := mail.NoTLS, new(net.Dialer).DialContext
	switch s.Security {
	case "starttls":
		policy = mail.TLSMandatory
	case "tls":
		dial = (&tls.Dialer{Config: secure}).DialContext
	}
	options := []mail.Option{
		mail.WithTLSPolicy(policy), mail.WithTLSConfig(secure), mail.WithoutNoop(), mail.WithoutRset(),
		mail.WithDialContextFunc(func(_ context.Context, network, _ string) (net.Conn, error) {
			conn, err := dial(ctx, network, s.Server.String())
			if err == nil {
				context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		}),
	}
	if s.User != "" {
		options = append(options, mail.WithUsername(s.User), mail.WithPassword(s.Password), mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
	}
	return options
}
