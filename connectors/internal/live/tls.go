package live

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// TLS returns the configuration of a secure address, and otherwise nil.
func TLS(address *endpoint.Address) (*tls.Config, error) {
	if !address.Secure {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if authorities := fileOption(address, "ca_file"); authorities != "" {
		pem, err := os.ReadFile(authorities)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.New("ca_file holds no PEM certificate")
		}
	}
	certificate := fileOption(address, "cert_file")
	key := fileOption(address, "key_file")
	if certificate != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("cert_file and key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// fileOption returns the path that an option names, or "".
func fileOption(address *endpoint.Address, name string) string {
	path := address.Setting(name)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(address.Base, path)
}
